"""One SQLite connection, shared between threads."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from voicebox.errors import VoiceboxError
from voicebox.library.migrations import MIGRATIONS
from voicebox.library.reserve import Reserve

# Not voicebox.db, which in the desktop app's folder belongs to Voicebox 0.5.0.
DATABASE_FILE = "library.db"


class Database:
    def __init__(self, folder: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.folder = folder
        self._lock = threading.RLock()
        self._reserve = Reserve(folder)
        self._reserve.release_if_full()
        path = folder / DATABASE_FILE
        try:
            self._connection = sqlite3.connect(path, check_same_thread=False)
            self._connection.row_factory = sqlite3.Row
            self._migrate(migrations)
            for setting in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
                self._connection.execute(f"PRAGMA {setting}")
        except sqlite3.Error as error:
            raise VoiceboxError(f"Cannot open {path}: {error}") from error

    def _migrate(self, migrations: Sequence[str]) -> None:
        (current,) = self._connection.execute("PRAGMA user_version").fetchone()
        if current > len(migrations):
            raise sqlite3.DatabaseError(
                f"it was written by a newer version (schema {current}; this is {len(migrations)})"
            )
        for version, script in enumerate(migrations[current:], start=current + 1):
            with self._connection:
                self._connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {version}")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._connection:
            yield self._connection

    @contextmanager
    def urgent_transaction(self) -> Iterator[sqlite3.Connection]:
        """One that has to work on a full disk, as deleting does."""
        with self._lock:
            self._reserve.release_if_full()
            with self._connection:
                yield self._connection
            self._reserve.restore()

    def query(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        with self.transaction() as connection:
            return connection.execute(sql, parameters).fetchall()

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def insert(connection: sqlite3.Connection, table: str, row: Mapping[str, object]) -> None:
    placeholders = ", ".join(f":{column}" for column in row)
    connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({placeholders})", row)


def new_id() -> str:
    return str(uuid4())


def now() -> str:
    """UTC without a zone, as clients expect. It also sorts as text."""
    return datetime.now(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")
