"""The history: each request for speech, its state and its audio."""

import json
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from voicebox.errors import InvalidInput, NotFound
from voicebox.library.database import Database, insert, new_id, now
from voicebox.library.loose_files import mark_loose, remove_loose
from voicebox.library.profiles import forget_deleted_profiles, require_profile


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

    @property
    def has_ended(self) -> bool:
        return self.status in (Status.COMPLETED, Status.FAILED)


FOLDER = "generations"
TIMINGS = "jsonl"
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
        for row in self._database.query(f"{SELECT} WHERE id = ?", generation_id):
            return self._generation(row)
        raise NotFound("Generation not found")

    def page(
        self, profile_id: str | None, search: str | None, limit: int, offset: int
    ) -> tuple[list[Generation], int]:
        """The newest first, and how many match in all."""
        conditions = {"profile_id = ?": profile_id, "instr(lower(text), lower(?))": search}
        given = {condition: value for condition, value in conditions.items() if value}
        where = f"WHERE {' AND '.join(given)}" if given else ""
        order = "ORDER BY created_at DESC, rowid DESC LIMIT ? OFFSET ?"
        rows = self._database.query(f"{SELECT} {where} {order}", *given.values(), limit, offset)
        count = self._database.query(f"SELECT count(*) FROM generations {where}", *given.values())
        return [self._generation(row) for row in rows], count[0][0]

    def unfinished(self) -> list[Generation]:
        """The oldest first."""
        rows = self._database.query(f"{SELECT} WHERE {UNFINISHED} ORDER BY created_at, rowid")
        return [self._generation(row) for row in rows]

    def totals_by_profile(self) -> list[tuple[str, int, float]]:
        """Each profile's id, number of generations and seconds of audio."""
        sql = "SELECT profile_id, count(*), total(duration) FROM generations GROUP BY profile_id"
        return [tuple(row) for row in self._database.query(sql)]

    def create(self, profile_id: str, text: str, settings: dict[str, Any]) -> Generation:
        self.record_failures()
        generation_id = new_id()
        row = {
            "id": generation_id,
            "profile_id": profile_id,
            "text": text,
            "settings": json.dumps(settings),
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
        if not self._unrecorded:
            return
        sql = f"UPDATE generations SET status = ?, error = ? WHERE id = ? AND {UNFINISHED}"
        with self._database.urgent_transaction() as connection:
            for generation_id, error in self._unrecorded.copy().items():
                failed = connection.execute(sql, (Status.FAILED, error, generation_id)).rowcount
                for extension in ("wav", TIMINGS) if failed else ():
                    with suppress(OSError):
                        self.file(generation_id, extension).unlink()
                connection.commit()
                del self._unrecorded[generation_id]

    def file(self, generation_id: str, extension: str) -> Path:
        """Its audio, its timings, or its audio in another format."""
        return self._database.folder / FOLDER / f"{generation_id}.{extension}"

    def complete(self, generation_id: str, duration: float) -> Generation:
        """Call it once the files are in place."""
        path = f"{FOLDER}/{generation_id}.wav"
        sql = "UPDATE generations SET status = ?, audio_path = ?, duration = ? WHERE id = ?"
        self._database.query(sql, Status.COMPLETED, path, duration, generation_id)
        return self.get(generation_id)

    def reopen(self, generation_id: str) -> Generation:
        self.record_failures()
        generation = self.get(generation_id)
        if generation.status != Status.FAILED:
            raise InvalidInput("Only a failed generation can be retried")
        with self._database.transaction() as connection:
            try:
                require_profile(connection, generation.profile_id)
            except NotFound:
                raise InvalidInput("The generation's profile has been deleted") from None
            sql = "UPDATE generations SET status = ?, error = NULL, started = 0 WHERE id = ?"
            connection.execute(sql, (Status.GENERATING, generation_id))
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
            sql = f"DELETE FROM generations WHERE {condition} RETURNING id"
            paths = [f"{FOLDER}/{row['id']}.wav" for row in connection.execute(sql, (value,))]
            mark_loose(connection, paths)
            forget_deleted_profiles(connection)
        remove_loose(self._database, paths)
        return len(paths)

    def _generation(self, row: sqlite3.Row) -> Generation:
        columns: dict[str, Any] = dict(row) | {
            "settings": json.loads(row["settings"]),
            "status": Status(row["status"]),
            "is_favorited": bool(row["is_favorited"]),
        }
        del columns["started"]
        generation, error = Generation(**columns), self._unrecorded.get(row["id"])
        if error and not generation.has_ended:
            return replace(generation, status=Status.FAILED, error=error)
        return generation
