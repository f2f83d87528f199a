"""The recordings that a profile's voice is cloned from."""

import sqlite3
from dataclasses import asdict, dataclass

from voicebox.clock import now
from voicebox.files import write_atomically
from voicebox.library.database import Database, insert, new_id, only
from voicebox.library.loose_files import adding, mark_loose, remove_loose, unmark_loose
from voicebox.library.profiles import fitted_voices, profile_folder, require_profile

MAX_TRANSCRIPT_CHARS = 1000
COLUMNS = "id, profile_id, audio_path, reference_text"


@dataclass(frozen=True)
class Sample:
    id: str
    profile_id: str
    audio_path: str
    reference_text: str


class Samples:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_profile(self, profile_id: str) -> list[Sample]:
        sql = f"SELECT {COLUMNS} FROM samples WHERE profile_id = ? ORDER BY created_at, rowid"
        return [Sample(**row) for row in self._database.query(sql, profile_id)]

    def get(self, sample_id: str) -> Sample:
        return _only(self._database.query(f"SELECT {COLUMNS} FROM samples WHERE id = ?", sample_id))

    def add(self, profile_id: str, wav: bytes, reference_text: str) -> Sample:
        sample = new_sample(profile_id, reference_text)
        paths = [sample.audio_path]
        with adding(self._database, paths), self._database.transaction() as connection:
            require_profile(connection, profile_id)
            write_atomically(self._database.folder / sample.audio_path, wav)
            insert(connection, "samples", {**asdict(sample), "created_at": now()})
            unmark_loose(connection, paths)
        return sample

    def set_text(self, sample_id: str, reference_text: str) -> Sample:
        sql = f"UPDATE samples SET reference_text = ? WHERE id = ? RETURNING {COLUMNS}"
        return _only(self._database.query(sql, reference_text, sample_id))

    def delete(self, sample_id: str) -> None:
        sql = f"DELETE FROM samples WHERE id = ? RETURNING {COLUMNS}"
        with self._database.urgent_transaction() as connection:
            sample = _only(connection.execute(sql, (sample_id,)).fetchall())
            paths = [sample.audio_path, fitted_voices(sample.profile_id)]
            mark_loose(connection, paths)
        remove_loose(self._database, paths)


def new_sample(profile_id: str, reference_text: str) -> Sample:
    sample_id = new_id()
    path = f"{profile_folder(profile_id)}/{sample_id}.wav"
    return Sample(sample_id, profile_id, path, reference_text)


def _only(rows: list[sqlite3.Row]) -> Sample:
    return Sample(**only(rows, "Sample"))
