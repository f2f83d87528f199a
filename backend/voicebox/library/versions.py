"""A generation's takes, and what effects made of them. One of them is its default."""

import json
import shutil
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import BinaryIO

from voicebox.chains import Chain
from voicebox.clock import now
from voicebox.errors import InvalidInput
from voicebox.library.database import Database, insert, new_id, only, update
from voicebox.library.loose_files import (
    GENERATIONS,
    TIMINGS,
    adding,
    growing,
    mark_loose,
    remove_loose,
    unmark_loose,
)

FIRST_LABEL = "original"
SELECT = """
    SELECT *, id = (SELECT active_version_id FROM generations WHERE id = generation_id)
        AS is_default
    FROM versions
"""


@dataclass(frozen=True, kw_only=True)
class Version:
    id: str
    generation_id: str
    label: str
    audio_path: str
    duration: float
    effects_chain: Chain | None = None
    source_version_id: str | None = None
    is_default: bool = False
    created_at: str


class Versions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, version_id: str, generation_id: str | None = None) -> Version:
        found = self._database.select(Version, f"{SELECT} WHERE id = ?", version_id)
        return only([v for v in found if generation_id in (None, v.generation_id)], "Version")

    def of(self, generation_id: str) -> list[Version]:
        return self.of_each([generation_id]).get(generation_id, [])

    def of_each(self, generation_ids: Iterable[str]) -> dict[str, list[Version]]:
        """The oldest first."""
        where = "WHERE generation_id IN (SELECT value FROM json_each(?)) ORDER BY rowid"
        found: dict[str, list[Version]] = {}
        ids = json.dumps(list(generation_ids))
        for version in self._database.select(Version, f"{SELECT} {where}", ids):
            found.setdefault(version.generation_id, []).append(version)
        return found

    def derive(
        self,
        source: Version,
        chain: Chain,
        label: str | None,
        as_default: bool,
        render: Callable[[BinaryIO], float],
    ) -> Version:
        """`render` writes the audio and returns its length."""
        path = f"{GENERATIONS}/{new_id()}.wav"
        with adding(self._database, [path]):
            with growing(self._database.folder / path) as file:
                seconds = render(file)
            copy_timings(self._database, source.audio_path, path)
            with self._database.transaction() as connection:
                self.get(source.id)  # It may have been deleted meanwhile.
                new = new_version(connection, source.generation_id, "version", path, seconds)
                version = replace(
                    new, label=label or new.label, effects_chain=chain, source_version_id=source.id
                )
                insert_version(connection, version)
                if as_default:
                    make_default(connection, version)
                unmark_loose(connection, [path])
        return replace(version, is_default=as_default)

    def set_default(self, generation_id: str, version_id: str) -> Version:
        with self._database.transaction() as connection:
            make_default(connection, self.get(version_id, generation_id))
            return self.get(version_id)

    def delete(self, generation_id: str, version_id: str) -> None:
        with self._database.urgent_transaction() as connection:
            version = self.get(version_id, generation_id)
            if not (others := [v for v in self.of(generation_id) if v.id != version_id]):
                raise InvalidInput("The last version cannot be deleted; delete the generation")
            if version.is_default:
                make_default(connection, others[0])
            connection.execute("DELETE FROM versions WHERE id = ?", (version_id,))
            mark_loose(connection, [version.audio_path])
        remove_loose(self._database, [version.audio_path])


def new_version(
    connection: sqlite3.Connection, generation_id: str, kind: str, path: str, seconds: float
) -> Version:
    """Not yet stored. Its label is its `kind` and its number."""
    sql = "SELECT label FROM versions WHERE generation_id = ?"
    labels = [label for (label,) in connection.execute(sql, (generation_id,))]
    number = len(labels) + 1
    while f"{kind}-{number}" in labels:
        number += 1
    return Version(
        id=new_id(),
        generation_id=generation_id,
        label=f"{kind}-{number}" if labels else FIRST_LABEL,
        audio_path=path,
        duration=seconds,
        created_at=now(),
    )


def insert_version(connection: sqlite3.Connection, version: Version) -> None:
    insert(connection, "versions", {k: v for k, v in vars(version).items() if k != "is_default"})


def make_default(connection: sqlite3.Connection, version: Version) -> None:
    changes = {"audio_path": version.audio_path, "duration": version.duration}
    update(
        connection,
        "generations",
        version.generation_id,
        changes | {"active_version_id": version.id},
    )


def copy_timings(database: Database, source: str, target: str) -> None:
    """No effect moves a word. Audio that was not spoken here has no timings."""
    old, new = ((database.folder / path).with_suffix(f".{TIMINGS}") for path in (source, target))
    with suppress(FileNotFoundError), old.open("rb") as timings, growing(new) as file:
        shutil.copyfileobj(timings, file)
