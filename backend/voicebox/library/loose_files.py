"""Files whose row is not yet, or no longer, there.

They are listed in the transaction that makes them so, and the next start removes what a kill left
of them. It cannot simply remove every file without a row: Voicebox 0.5.0 uses the same folders.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

from voicebox.library.database import Database


def mark_loose(connection: sqlite3.Connection, paths: Sequence[str]) -> None:
    connection.executemany("INSERT OR IGNORE INTO loose_files VALUES (?)", zip(paths))


def unmark_loose(connection: sqlite3.Connection, paths: Sequence[str]) -> None:
    connection.executemany("DELETE FROM loose_files WHERE path = ?", zip(paths))


def remove_loose(database: Database, paths: Sequence[str]) -> None:
    """With their namesakes of other extensions. What resists stays listed for the next start."""
    stems = {(database.folder / path).with_suffix(""): path for path in paths}
    for folder in {stem.parent for stem in stems}:
        names = {stem.name for stem in stems if stem.parent == folder}
        for file in [file for file in folder.glob("*") if file.stem in names]:
            try:
                file.unlink(missing_ok=True)
            except OSError:
                stems.pop(folder / file.stem, None)
    with suppress(sqlite3.Error), database.urgent_transaction() as connection:
        unmark_loose(connection, list(stems.values()))


def remove_all_loose(database: Database) -> None:
    remove_loose(database, [path for (path,) in database.query("SELECT path FROM loose_files")])
