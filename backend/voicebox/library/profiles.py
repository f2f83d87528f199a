"""Voice profiles."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields

from voicebox.errors import InvalidInput, NotFound
from voicebox.library.database import Database, insert, new_id, now
from voicebox.library.loose_files import mark_loose, remove_loose
from voicebox.utterance import FITTED_STEM

MAX_NAME_CHARS = 100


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


@dataclass(frozen=True, kw_only=True)
class Profile(ProfileDraft):
    id: str
    created_at: str
    updated_at: str
    generation_count: int
    sample_count: int


DRAFT_COLUMNS = [field.name for field in fields(ProfileDraft)]
SELECT = f"""
    SELECT id, created_at, updated_at, {", ".join(DRAFT_COLUMNS)},
        (SELECT count(*) FROM generations WHERE profile_id = profiles.id) AS generation_count,
        (SELECT count(*) FROM samples WHERE profile_id = profiles.id) AS sample_count
    FROM profiles WHERE NOT deleted
"""


class Profiles:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Profile]:
        rows = self._database.query(f"{SELECT} ORDER BY created_at DESC")
        return [Profile(**row) for row in rows]

    def get(self, profile_id: str) -> Profile:
        for row in self._database.query(f"{SELECT} AND id = ?", profile_id):
            return Profile(**row)
        raise NotFound("Profile not found")

    def create(self, draft: ProfileDraft) -> Profile:
        profile_id, time = new_id(), now()
        row = {**asdict(draft), "id": profile_id, "created_at": time, "updated_at": time}
        with self._claiming(draft.name) as connection:
            insert(connection, "profiles", row)
        return self.get(profile_id)

    def update(self, profile_id: str, draft: ProfileDraft) -> Profile:
        assignments = ", ".join(f"{column} = :{column}" for column in DRAFT_COLUMNS)
        with self._claiming(draft.name) as connection:
            connection.execute(
                f"UPDATE profiles SET {assignments}, updated_at = :time "
                "WHERE id = :id AND NOT deleted",
                {**asdict(draft), "id": profile_id, "time": now()},
            )
        return self.get(profile_id)

    def delete(self, profile_id: str) -> None:
        """Removes the voice and its samples. What it has spoken stays in the history."""
        with self._database.urgent_transaction() as connection:
            require_profile(connection, profile_id)
            sql = "DELETE FROM samples WHERE profile_id = ? RETURNING audio_path"
            paths = [path for (path,) in connection.execute(sql, (profile_id,))]
            paths.append(fitted_voices(profile_id))
            mark_loose(connection, paths)
            connection.execute(
                "UPDATE profiles SET deleted = 1, description = NULL, personality = NULL, "
                "design_prompt = NULL WHERE id = ?",
                (profile_id,),
            )
            forget_deleted_profiles(connection)
        remove_loose(self._database, paths)
        with suppress(OSError):
            (self._database.folder / profile_folder(profile_id)).rmdir()

    @contextmanager
    def _claiming(self, name: str) -> Iterator[sqlite3.Connection]:
        try:
            with self._database.transaction() as connection:
                yield connection
        except sqlite3.IntegrityError as error:
            raise InvalidInput(f"A profile named {name!r} already exists") from error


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
