"""Voice profiles."""

import sqlite3
from contextlib import suppress
from dataclasses import asdict, dataclass, fields

from voicebox.chains import Chain
from voicebox.clock import now
from voicebox.errors import NotFound
from voicebox.files import write_atomically
from voicebox.library.database import Database, insert, new_id, only, update
from voicebox.library.loose_files import adding, mark_loose, remove_loose, unmark_loose
from voicebox.utterance import FITTED_STEM

# The voice_type of the profile that imported audio files are listed under.
IMPORT = "import"


@dataclass(frozen=True, kw_only=True)
class ProfileDraft:
    name: str
    description: str | None = None
    language: str
    voice_type: str
    preset_engine: str | None = None
    preset_voice_id: str | None = None
    design_prompt: str | None = None
    default_engine: str | None = None
    personality: str | None = None
    effects_chain: Chain | None = None


@dataclass(frozen=True, kw_only=True)
class Profile(ProfileDraft):
    id: str
    avatar_path: str | None
    created_at: str
    updated_at: str
    generation_count: int
    sample_count: int


DRAFT_COLUMNS = [field.name for field in fields(ProfileDraft)]
SELECT = f"""
    SELECT id, avatar_path, created_at, updated_at, {", ".join(DRAFT_COLUMNS)},
        (SELECT count(*) FROM generations WHERE profile_id = profiles.id) AS generation_count,
        (SELECT count(*) FROM samples WHERE profile_id = profiles.id) AS sample_count
    FROM profiles WHERE NOT deleted
"""
FORGETTING = (
    "UPDATE profiles SET deleted = 1, description = NULL, personality = NULL, "
    "design_prompt = NULL, avatar_path = NULL WHERE id = ?",
    "DELETE FROM channel_voices WHERE profile_id = ?",
    "UPDATE bindings SET profile_id = NULL WHERE profile_id = ?",
    "DELETE FROM preferences WHERE name = 'default_playback_voice_id' AND value = json_quote(?)",
)


class Profiles:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Profile]:
        return self._database.select(Profile, f"{SELECT} ORDER BY created_at DESC")

    def get(self, profile_id: str) -> Profile:
        return only(self._database.select(Profile, f"{SELECT} AND id = ?", profile_id), "Profile")

    def create(self, draft: ProfileDraft) -> Profile:
        with self._database.claiming("profile", draft.name) as connection:
            return self.get(insert_profile(connection, draft))

    def update(self, profile_id: str, draft: ProfileDraft) -> Profile:
        """Its effects stay as they are."""
        changes = {name: getattr(draft, name) for name in DRAFT_COLUMNS if name != "effects_chain"}
        with self._database.claiming("profile", draft.name):
            return self._change(profile_id, **changes)

    def set_effects(self, profile_id: str, chain: Chain | None) -> Profile:
        return self._change(profile_id, effects_chain=chain)

    def set_avatar(self, profile_id: str, image: bytes, extension: str) -> Profile:
        path = avatar_path(self.get(profile_id).id, extension)
        with adding(self._database, [path]):
            write_atomically(self._database.folder / path, image)
            return self._replace_avatar(profile_id, path)

    def delete_avatar(self, profile_id: str) -> None:
        if not self.get(profile_id).avatar_path:
            raise NotFound("Avatar not found")
        self._replace_avatar(profile_id, None)

    def delete(self, profile_id: str) -> None:
        """Removes the voice and its samples. What it has spoken stays in the history."""
        with self._database.urgent_transaction() as connection:
            avatar = self.get(profile_id).avatar_path
            sql = "DELETE FROM samples WHERE profile_id = ? RETURNING audio_path"
            paths = [path for (path,) in connection.execute(sql, (profile_id,))]
            paths += filter(None, (fitted_voices(profile_id), avatar))
            mark_loose(connection, paths)
            for sql in FORGETTING:
                connection.execute(sql, (profile_id,))
            forget_deleted_profiles(connection)
        remove_loose(self._database, paths)
        with suppress(OSError):
            (self._database.folder / profile_folder(profile_id)).rmdir()

    def _replace_avatar(self, profile_id: str, path: str | None) -> Profile:
        with self._database.urgent_transaction() as connection:
            old = list(filter(None, [self.get(profile_id).avatar_path]))
            mark_loose(connection, old)
            unmark_loose(connection, [path] if path else [])
            profile = self._change(profile_id, avatar_path=path)
        remove_loose(self._database, old)
        return profile

    def _change(self, profile_id: str, **changes: object) -> Profile:
        with self._database.transaction() as connection:
            require_profile(connection, profile_id)
            update(connection, "profiles", profile_id, changes | {"updated_at": now()})
            return self.get(profile_id)


def insert_profile(
    connection: sqlite3.Connection,
    draft: ProfileDraft,
    profile_id: str | None = None,
    **columns: object,
) -> str:
    profile_id, time = profile_id or new_id(), now()
    row = {**asdict(draft), "id": profile_id, "created_at": time, "updated_at": time}
    insert(connection, "profiles", row | columns)
    return profile_id


def profile_names(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM profiles WHERE NOT deleted")}


def avatar_path(profile_id: str, extension: str) -> str:
    """Never an earlier one's, which stays until the row has changed."""
    return f"{profile_folder(profile_id)}/avatar-{new_id()[:8]}.{extension}"


def profile_folder(profile_id: str) -> str:
    return f"profiles/{profile_id}"


def fitted_voices(profile_id: str) -> str:
    """The path that `remove_loose` takes for them all."""
    return f"{profile_folder(profile_id)}/{FITTED_STEM}"


def require_profile(connection: sqlite3.Connection, profile_id: str) -> None:
    sql = "SELECT 1 FROM profiles WHERE id = ? AND NOT deleted"
    if not connection.execute(sql, (profile_id,)).fetchall():
        raise NotFound("Profile not found")


def forget_deleted_profiles(connection: sqlite3.Connection) -> None:
    connection.execute(
        "DELETE FROM profiles WHERE deleted "
        "AND NOT EXISTS (SELECT 1 FROM generations WHERE profile_id = profiles.id)"
    )
