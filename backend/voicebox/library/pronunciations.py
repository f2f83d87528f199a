"""The user's pronunciation dictionary."""

import sqlite3
import unicodedata
from dataclasses import asdict, dataclass, replace

from voicebox.errors import InvalidInput, NotFound
from voicebox.library.database import Database, insert, new_id, only

MAX_ENTRIES = 10_000


@dataclass(frozen=True, kw_only=True)
class PronunciationDraft:
    word: str
    spoken: str
    language: str | None = None
    match_case: bool = False


@dataclass(frozen=True, kw_only=True)
class Pronunciation(PronunciationDraft):
    id: str


class Pronunciations:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Pronunciation]:
        return self._select("ORDER BY identity")

    def for_language(self, language: str) -> list[Pronunciation]:
        """Those for every language, then its own."""
        return self._select("WHERE language IS NULL OR language = ? ORDER BY language", language)

    def get(self, entry_id: str) -> Pronunciation:
        return only(self._select("WHERE id = ?", entry_id), "Pronunciation")

    def create(self, draft: PronunciationDraft) -> Pronunciation:
        with self._database.transaction() as connection:
            if (
                connection.execute("SELECT count(*) FROM pronunciations").fetchone()[0]
                >= MAX_ENTRIES
            ):
                raise InvalidInput(f"The dictionary is full: it holds {MAX_ENTRIES} entries")
            return _store(connection, new_id(), draft)

    def update(self, entry_id: str, draft: PronunciationDraft) -> Pronunciation:
        with self._database.transaction() as connection:
            _delete(connection, entry_id)
            return _store(connection, entry_id, draft)

    def delete(self, entry_id: str) -> None:
        with self._database.urgent_transaction() as connection:
            _delete(connection, entry_id)

    def _select(self, clauses: str, *parameters: object) -> list[Pronunciation]:
        sql = f"SELECT id, word, spoken, language, match_case FROM pronunciations {clauses}"
        entries = (Pronunciation(**row) for row in self._database.query(sql, *parameters))
        return [replace(entry, match_case=bool(entry.match_case)) for entry in entries]


def _store(
    connection: sqlite3.Connection, entry_id: str, draft: PronunciationDraft
) -> Pronunciation:
    entry = Pronunciation(id=entry_id, **asdict(draft))
    word = unicodedata.normalize("NFC", " ".join(draft.word.split()))
    identity = f"{word.lower()}\n{word * draft.match_case}\n{draft.language or ''}"
    try:
        insert(connection, "pronunciations", asdict(entry) | {"identity": identity})
    except sqlite3.IntegrityError:
        raise InvalidInput(f"The dictionary already has an entry for {draft.word!r}") from None
    return entry


def _delete(connection: sqlite3.Connection, entry_id: str) -> None:
    if not connection.execute("DELETE FROM pronunciations WHERE id = ?", (entry_id,)).rowcount:
        raise NotFound("Pronunciation not found")
