"""One SQLite connection, shared between threads."""

import json
import sqlite3
import threading
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from voicebox.errors import InvalidInput, NotFound, VoiceboxError
from voicebox.library.migrations import MIGRATIONS
from voicebox.library.reserve import Reserve

# Not voicebox.db, which in the desktop app's folder belongs to Voicebox 0.5.0.
DATABASE_FILE = "library.db"
JSON_COLUMNS = frozenset(("settings", "effects_chain", "device_ids", "refinement_flags"))
BOOLEAN_COLUMNS = frozenset(("is_favorited", "is_default", "default_personality"))
MAX_NAME_CHARS = 100

T = TypeVar("T")


class Database:
    def __init__(self, folder: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.folder = folder
        self._lock = threading.RLock()
        self._depth = 0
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
        """One inside another is part of it."""
        with self._lock:
            self._depth += 1
            try:
                with self._connection if self._depth == 1 else nullcontext():
                    yield self._connection
            finally:
                self._depth -= 1

    @contextmanager
    def urgent_transaction(self) -> Iterator[sqlite3.Connection]:
        """One that has to work on a full disk, as deleting does."""
        with self._lock:
            self._reserve.release_if_full()
            with self.transaction() as connection:
                yield connection
            self._reserve.restore()

    @contextmanager
    def claiming(self, thing: str, name: str) -> Iterator[sqlite3.Connection]:
        """A transaction that gives a row a name that must be unique."""
        try:
            with self.transaction() as connection:
                yield connection
        except sqlite3.IntegrityError as error:
            raise InvalidInput(f"A {thing} named {name!r} already exists") from error

    def select(self, kind: type[T], sql: str, *parameters: object) -> list[T]:
        return [kind(**columns_of(row)) for row in self.query(sql, *parameters)]

    def query(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        """Inside a transaction it is part of that; else it is its own."""
        with self.transaction() as connection:
            return connection.execute(sql, parameters).fetchall()

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def insert(connection: sqlite3.Connection, table: str, row: Mapping[str, object]) -> None:
    columns, marks = ", ".join(row), ", ".join("?" * len(row))
    connection.execute(f"INSERT INTO {table} ({columns}) VALUES ({marks})", _values(row))


def update(
    connection: sqlite3.Connection, table: str, row_id: str, changes: Mapping[str, object]
) -> None:
    assignments = ", ".join(f"{column} = ?" for column in changes)
    connection.execute(
        f"UPDATE {table} SET {assignments} WHERE id = ?", [*_values(changes), row_id]
    )


def _values(row: Mapping[str, object]) -> list[object]:
    return [json.dumps(v) if isinstance(v, list | dict) else v for v in row.values()]


def columns_of(row: sqlite3.Row) -> dict[str, Any]:
    """With the lists, objects and booleans that SQLite holds as text and numbers."""
    columns = dict(row)
    for name in JSON_COLUMNS.intersection(columns):
        columns[name] = columns[name] and json.loads(columns[name])
    for name in BOOLEAN_COLUMNS.intersection(columns):
        columns[name] = bool(columns[name])
    return columns


def only(rows: Sequence[T], thing: str) -> T:
    if not rows:
        raise NotFound(f"{thing} not found")
    return rows[0]


def free_name(name: str, taken: Container[str]) -> str:
    numbered = (f"{name[: MAX_NAME_CHARS - len(f' ({n})')]} ({n})" for n in count(1))
    return next(each for each in chain([name], numbered) if each not in taken)


def new_id() -> str:
    return str(uuid4())
