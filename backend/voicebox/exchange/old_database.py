"""Reads the database of Voicebox 0.5.0 or earlier, whichever tables and columns it has."""

import json
import shutil
import sqlite3
import wave
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import TypeAdapter

from voicebox.chains import Chain
from voicebox.clock import now
from voicebox.errors import InvalidInput
from voicebox.library.loose_files import growing

FILE = "voicebox.db"
FOLDERS = ("profiles", "generations", "captures")


class Row(dict[str, Any]):
    """A column that an older file lacks is null."""

    def __missing__(self, column: str) -> None:
        return None

    def pick(self, *columns: str, **defaults: object) -> dict[str, Any]:
        picked = {column: self[column] for column in columns}
        return picked | {c: value if self[c] is None else self[c] for c, value in defaults.items()}

    def times(self, *columns: str) -> dict[str, Any]:
        return {column: self.time(column) or now() for column in columns}

    def time(self, column: str) -> str | None:
        with suppress(TypeError, ValueError):
            time = datetime.fromisoformat(self[column])
            time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
            return time.isoformat(timespec="microseconds")
        return None

    def json(self, column: str) -> Any:
        with suppress(TypeError, ValueError):
            return json.loads(self[column])


class OldDatabase:
    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection, self._folder = connection, folder
        self._tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        self._chains: TypeAdapter[Chain] = TypeAdapter(Chain)

    def rows(self, table: str) -> list[Row]:
        if table not in self._tables:
            return []
        cursor = self._connection.execute(f"SELECT * FROM {table} ORDER BY rowid")
        columns = [column for column, *_ in cursor.description]
        return [Row(zip(columns, values, strict=True)) for values in cursor]

    def chain(self, row: Row) -> Chain | None:
        """It skipped a chain that was not valid, so such a one never had an effect."""
        with suppress(ValueError, InvalidInput):
            return (
                self._chains.validate_python(chain)
                if (chain := row.json("effects_chain"))
                else None
            )
        return None

    def path(self, stored: str | None) -> str:
        """Relative to the data folder, or empty. A file that was kept elsewhere is copied in."""
        parts = (stored or "").replace("\\", "/").split("/")
        start = max((n for n, part in enumerate(parts[:-1]) if part in FOLDERS), default=None)
        if start is None or ".." in parts[start:] or ":" in "".join(parts[start:]):
            return ""
        path, elsewhere = str(PurePosixPath(*parts[start:])), Path(stored or "")
        if elsewhere.is_absolute() and not self.has(path) and elsewhere.is_file():
            with elsewhere.open("rb") as old, growing(self._folder / path) as new:
                shutil.copyfileobj(old, new)
        return path

    def has(self, path: str) -> bool:
        return (self._folder / path).is_file()

    def seconds(self, path: str) -> float | None:
        """It kept one length for a generation, though each take has its own."""
        with suppress(OSError, EOFError, wave.Error), wave.open(str(self._folder / path)) as file:
            return int(file.getnframes()) / max(1, int(file.getframerate()))
        return None


@contextmanager
def reading_old_database(folder: Path) -> Iterator[OldDatabase]:
    """By way of a copy: SQLite would finish an interrupted write in the file that it opens."""
    with TemporaryDirectory() as scratch:
        for file in filter(
            Path.is_file, (folder / f"{FILE}{end}" for end in ("", "-journal", "-wal"))
        ):
            shutil.copyfile(file, Path(scratch, file.name))
        with closing(sqlite3.connect(Path(scratch, FILE))) as connection:
            connection.text_factory = lambda raw: raw.decode(errors="replace")
            yield OldDatabase(connection, folder)
