"""Dictations and recordings, with their transcripts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from voicebox.clock import now
from voicebox.library.database import Database, insert, new_id, only, update
from voicebox.library.loose_files import (
    CAPTURES,
    adding,
    growing,
    mark_loose,
    remove_loose,
    unmark_loose,
)


@dataclass(frozen=True)
class Capture:
    id: str
    audio_path: str
    source: str
    language: str | None
    duration_ms: int | None
    transcript_raw: str
    transcript_refined: str | None
    stt_model: str | None
    llm_model: str | None
    refinement_flags: dict[str, bool] | None
    created_at: str


class Captures:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, limit: int, offset: int) -> tuple[list[Capture], int]:
        """The newest first, and how many there are."""
        sql = "SELECT * FROM captures ORDER BY created_at DESC LIMIT ? OFFSET ?"
        ((total,),) = self._database.query("SELECT count(*) FROM captures")
        return self._database.select(Capture, sql, limit, offset), total

    def get(self, capture_id: str) -> Capture:
        sql = "SELECT * FROM captures WHERE id = ?"
        return only(self._database.select(Capture, sql, capture_id), "Capture")

    def add(self, source: str, language: str | None, write: Callable[[BinaryIO], float]) -> Capture:
        """Without a transcript. `write` writes its WAV and returns the length in seconds."""
        path = f"{CAPTURES}/{(capture_id := new_id())}.wav"
        row = {"id": capture_id, "audio_path": path, "source": source, "language": language}
        with adding(self._database, [path]):
            with growing(self._database.folder / path) as file:
                measured = {"duration_ms": round(1000 * write(file)), "created_at": now()}
            with self._database.transaction() as connection:
                insert(connection, "captures", row | measured)
                unmark_loose(connection, [path])
        return self.get(capture_id)

    def set_transcript(
        self, capture_id: str, text: str, model: str, language: str | None
    ) -> Capture:
        refinement = dict.fromkeys(("transcript_refined", "llm_model", "refinement_flags"))
        return self._change(
            capture_id, transcript_raw=text, stt_model=model, language=language, **refinement
        )

    def set_refinement(
        self, capture_id: str, text: str, model: str, flags: dict[str, bool]
    ) -> Capture:
        return self._change(
            capture_id, transcript_refined=text, llm_model=model, refinement_flags=flags
        )

    def delete(self, capture_id: str) -> None:
        with self._database.urgent_transaction() as connection:
            paths = [self.get(capture_id).audio_path]
            connection.execute("DELETE FROM captures WHERE id = ?", (capture_id,))
            mark_loose(connection, paths)
        remove_loose(self._database, paths)

    def _change(self, capture_id: str, **changes: object) -> Capture:
        with self._database.transaction() as connection:
            update(connection, "captures", capture_id, changes)
            return self.get(capture_id)
