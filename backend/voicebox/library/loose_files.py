"""Files whose row is not yet, or no longer, there.

They are listed in the transaction that makes them so, and the next start removes what a kill left
of them. It cannot simply remove every file without a row: Voicebox 0.5.0 uses the same folders.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from voicebox.audio.formats import MEDIA_TYPES
from voicebox.files import atomic_file
from voicebox.library.database import Database

GENERATIONS, CAPTURES = "generations", "captures"
# These hold too many files to list at each start or deletion.
LARGE_FOLDERS = (GENERATIONS, CAPTURES)
SCRATCH = ".unfinished"
TIMINGS = "jsonl"


def growing(path: Path) -> AbstractContextManager[BinaryIO]:
    """For a file of the library. It appears whole, or not at all."""
    return atomic_file(path, scratch_for(path))


def scratch_for(path: Path) -> Path:
    return path.parent / SCRATCH if path.parent.name in LARGE_FOLDERS else path.parent


@contextmanager
def adding(database: Database, paths: Sequence[str]) -> Iterator[None]:
    """Write the files in the block, then their rows in a transaction that calls `unmark_loose`."""
    with database.transaction() as connection:
        mark_loose(connection, paths)
    try:
        yield
    except BaseException:
        remove_loose(database, paths)
        raise


def mark_loose(connection: sqlite3.Connection, paths: Sequence[str]) -> None:
    connection.executemany("INSERT OR IGNORE INTO loose_files VALUES (?)", zip(paths))


def unmark_loose(connection: sqlite3.Connection, paths: Sequence[str]) -> None:
    connection.executemany("DELETE FROM loose_files WHERE path = ?", zip(paths))


def remove_loose(database: Database, paths: Sequence[str]) -> None:
    """With their namesakes of other extensions. What resists stays listed for the next start."""
    removed = [path for path in paths if remove_with_namesakes(database.folder / path)]
    with suppress(sqlite3.Error), database.urgent_transaction() as connection:
        unmark_loose(connection, removed)


def remove_all_loose(database: Database) -> None:
    remove_loose(database, [path for (path,) in database.query("SELECT path FROM loose_files")])


def remove_with_namesakes(path: Path) -> bool:
    if path.parent.name in LARGE_FOLDERS:
        files = [path, *(path.with_suffix(f".{kind}") for kind in (*MEDIA_TYPES, TIMINGS))]
    else:
        files = [file for file in path.parent.glob("*") if file.stem == path.stem]
    try:
        for file in files:
            file.unlink(missing_ok=True)
    except OSError:
        return False
    return True
