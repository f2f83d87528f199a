"""The history: each request for speech, its state and its audio."""

import sqlite3
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from voicebox.chains import Chain
from voicebox.clock import now
from voicebox.errors import InvalidInput, NotFound
from voicebox.library.database import Database, columns_of, insert, new_id, only, update
from voicebox.library.loose_files import (
    GENERATIONS,
    mark_loose,
    remove_loose,
    remove_with_namesakes,
)
from voicebox.library.profiles import IMPORT, forget_deleted_profiles, require_profile
from voicebox.library.search import matching
from voicebox.library.versions import Version, insert_version, make_default, new_version


class Status(StrEnum):
    GENERATING = "generating"  # Also while queued.
    LOADING_MODEL = "loading_model"
    COMPLETED = "completed"
    FAILED = "failed"


@dataclass(frozen=True)
class Generation:
    id: str
    profile_id: str
    profile_name: str
    text: str
    settings: dict[str, Any]
    status: Status
    error: str | None
    audio_path: str
    duration: float
    is_favorited: bool
    source: str
    created_at: str
    active_version_id: str | None
    take_id: str  # Of the version that its job makes.

    @property
    def has_ended(self) -> bool:
        return self.status in (Status.COMPLETED, Status.FAILED)

    @property
    def take_paths(self) -> tuple[str, str]:
        """Where its job puts the audio as it was spoken, and with effects."""
        return f"{GENERATIONS}/{self.take_id}.wav", f"{GENERATIONS}/{self.take_id}_processed.wav"


INTERRUPTED = "The server stopped before this generation finished"
SELECT = """
    SELECT *, (SELECT name FROM profiles WHERE id = profile_id) AS profile_name FROM generations
"""
UNFINISHED = f"status NOT IN ('{Status.COMPLETED}', '{Status.FAILED}')"


class Generations:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Failures, by id, that the disk would not take. Reads show them all the same.
        self._unrecorded: dict[str, str] = {}

    def get(self, generation_id: str) -> Generation:
        rows = self._database.query(f"{SELECT} WHERE id = ?", generation_id)
        return self._generation(only(rows, "Generation"))

    def page(
        self, profile_id: str | None, search: str | None, limit: int, offset: int
    ) -> tuple[list[Generation], int]:
        """The newest first, and how many match in all."""
        conditions, values = (["profile_id = ?"], [profile_id]) if profile_id else ([], [])
        with self._database.transaction():
            if search := (search or "").replace("\0", ""):
                total, condition, parameters = matching(self._database, search)
                conditions, values = [*conditions, condition], values + parameters
            where = f"WHERE {' AND '.join(conditions)}" if conditions else ""
            if profile_id or not search:
                ((total,),) = self._database.query(
                    f"SELECT count(*) FROM generations {where}", *values
                )
            order = "ORDER BY created_at DESC, rowid DESC"
            page = f"SELECT rowid FROM generations {where} {order} LIMIT ? OFFSET ?"
            sql = f"{SELECT} WHERE rowid IN ({page}) {order}"
            rows = self._database.query(sql, *values, limit, offset)
        return [self._generation(row) for row in rows], total

    def unfinished(self) -> list[Generation]:
        """The oldest first."""
        rows = self._database.query(f"{SELECT} WHERE {UNFINISHED} ORDER BY created_at, rowid")
        return [self._generation(row) for row in rows]

    def totals_by_profile(self) -> list[tuple[str, int, float]]:
        """Each profile's id, number of generations and seconds of audio."""
        sql = "SELECT profile_id, count(*), total(duration) FROM generations GROUP BY profile_id"
        return [tuple(row) for row in self._database.query(sql)]

    def create(
        self, profile_id: str, text: str, settings: dict[str, Any], source: str = "manual"
    ) -> Generation:
        self.record_failures()
        generation_id = new_id()
        row = {
            "id": generation_id,
            "profile_id": profile_id,
            "text": text,
            "settings": settings,
            "source": source,
            "status": Status.GENERATING,
            "created_at": now(),
        }
        with self._database.transaction() as connection:
            require_profile(connection, profile_id)
            insert(connection, "generations", row)
        return self.get(generation_id)

    def set_status(self, generation_id: str, status: Status, started: bool) -> None:
        """Has no effect on a generation that has ended."""
        sql = f"UPDATE generations SET status = ?, started = ? WHERE id = ? AND {UNFINISHED}"
        self._database.query(sql, status, started, generation_id)

    def fail(self, generation_id: str, error: str) -> None:
        """Succeeds even where the disk takes no writes."""
        self._unrecorded[generation_id] = error
        with suppress(sqlite3.Error):
            self.record_failures()

    def record_failures(self) -> None:
        for generation_id in self._unrecorded.copy():
            with self._database.urgent_transaction() as connection:
                sql = f"{SELECT} WHERE id = ? AND {UNFINISHED}"
                for row in self._database.query(sql, generation_id):
                    ended = self._generation(row)
                    for path in ended.take_paths:
                        remove_with_namesakes(self._database.folder / path)
                    sql = "UPDATE generations SET status = ?, error = ? WHERE id = ?"
                    connection.execute(sql, (ended.status, ended.error, generation_id))
            self._unrecorded.pop(generation_id, None)

    def complete(
        self, generation: Generation, seconds: float, effects: tuple[Chain, float] | None
    ) -> Generation:
        """Call it once the files are in place. `effects` has the length that they gave."""
        spoken, processed = generation.take_paths
        with self._database.transaction() as connection:
            take = new_version(connection, generation.id, "take", spoken, seconds)
            versions: list[Version] = [replace(take, id=generation.take_id)]
            insert_version(connection, versions[0])
            if effects:
                changed = new_version(connection, generation.id, "version", processed, effects[1])
                source = versions[0].id
                versions.append(
                    replace(changed, effects_chain=effects[0], source_version_id=source)
                )
                insert_version(connection, versions[1])
            make_default(connection, versions[-1])
            sql = "UPDATE generations SET status = ? WHERE id = ?"
            connection.execute(sql, (Status.COMPLETED, generation.id))
        return self.get(generation.id)

    def reopen(self, generation_id: str, ended_as: Status) -> Generation:
        """For a retry of one that failed, or another take of one that is completed."""
        self.record_failures()
        with self._database.transaction() as connection:
            generation = self.get(generation_id)
            if generation.status != ended_as:
                action = "retried" if ended_as == Status.FAILED else "regenerated"
                raise InvalidInput(f"Only a {ended_as} generation can be {action}")
            if generation.settings["engine"] == IMPORT:
                raise InvalidInput("An imported recording has no voice to speak it again")
            try:
                require_profile(connection, generation.profile_id)
            except NotFound:
                raise InvalidInput("The generation's profile has been deleted") from None
            take_id = new_id() if generation.active_version_id else None
            changes = {"status": Status.GENERATING, "error": None, "started": 0, "take_id": take_id}
            update(connection, "generations", generation_id, changes)
        return self.get(generation_id)

    def fail_interrupted(self) -> None:
        """One of them may be what brought the server down, so none runs again unasked."""
        sql = f"SELECT id FROM generations WHERE {UNFINISHED} AND started"
        self._unrecorded |= {row["id"]: INTERRUPTED for row in self._database.query(sql)}
        self.record_failures()

    def toggle_favorite(self, generation_id: str) -> bool:
        sql = "UPDATE generations SET is_favorited = NOT is_favorited WHERE id = ?"
        self._database.query(sql, generation_id)
        return self.get(generation_id).is_favorited

    def delete(self, generation_id: str) -> None:
        if not self._delete_where("id = ?", generation_id):
            raise NotFound("Generation not found")

    def delete_failed(self) -> int:
        self.record_failures()
        return self._delete_where("status = ?", Status.FAILED)

    def _delete_where(self, condition: str, value: str) -> int:
        with self._database.urgent_transaction() as connection:
            doomed = f"SELECT id FROM generations WHERE {condition}"
            sql = f"SELECT audio_path FROM versions WHERE generation_id IN ({doomed})"
            paths = [path for (path,) in connection.execute(sql, (value,))]
            mark_loose(connection, paths)
            count = connection.execute(
                f"DELETE FROM generations WHERE {condition}", (value,)
            ).rowcount
            forget_deleted_profiles(connection)
        remove_loose(self._database, paths)
        return count

    def _generation(self, row: sqlite3.Row) -> Generation:
        columns = columns_of(row)
        columns |= {"status": Status(row["status"]), "take_id": row["take_id"] or row["id"]}
        del columns["started"]
        generation, error = Generation(**columns), self._unrecorded.get(row["id"])
        if error and not generation.has_ended:
            # A take that fails leaves the earlier ones as good as they were.
            status = Status.COMPLETED if generation.active_version_id else Status.FAILED
            return replace(generation, status=status, error=error)
        return generation
