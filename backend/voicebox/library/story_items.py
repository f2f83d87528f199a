"""The clips of a story, and every edit of its timeline."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields

from voicebox.clock import now
from voicebox.errors import InvalidInput, NotFound
from voicebox.library.database import Database, insert, new_id, only, update

GAP_MS = 200
# A WAV can hold no more of a mixdown.
MAX_STORY_HOURS = 24
MAX_STORY_MS = MAX_STORY_HOURS * 3_600_000
TOO_LONG = f"A story can last {MAX_STORY_HOURS} hours at most"
SELECT = """
    SELECT item.*, profile_id, profiles.name AS profile_name, text, active_version_id,
        coalesce(pinned.audio_path, generations.audio_path) AS audio_path,
        coalesce(pinned.duration, generations.duration) AS duration,
        json_extract(settings, '$.language') AS language, json_extract(settings, '$.seed') AS seed,
        json_extract(settings, '$.instruct') AS instruct,
        json_extract(settings, '$.engine') AS engine,
        generations.created_at AS generation_created_at
    FROM story_items AS item
        JOIN generations ON generations.id = item.generation_id
        JOIN profiles ON profiles.id = profile_id
        LEFT JOIN versions AS pinned ON pinned.id = version_id
    WHERE story_id = ?
"""


@dataclass(frozen=True)
class Placing:
    """The row itself."""

    id: str
    story_id: str
    generation_id: str
    version_id: str | None
    start_time_ms: int
    track: int
    trim_start_ms: int
    trim_end_ms: int
    volume: float
    created_at: str


@dataclass(frozen=True)
class Item(Placing):
    profile_id: str
    profile_name: str
    text: str
    language: str
    audio_path: str
    duration: float
    seed: int | None
    instruct: str | None
    engine: str | None
    generation_created_at: str
    active_version_id: str | None

    @property
    def source_ms(self) -> int:
        return int(self.duration * 1000)

    @property
    def length_ms(self) -> int:
        """A shorter take may have replaced the one that was trimmed."""
        return max(0, self.source_ms - self.trim_start_ms - self.trim_end_ms)

    @property
    def end_ms(self) -> int:
        return self.start_time_ms + self.length_ms


class StoryItems:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, story_id: str) -> list[Item]:
        return self._database.select(Item, f"{SELECT} ORDER BY start_time_ms, item.rowid", story_id)

    def get(self, story_id: str, item_id: str) -> Item:
        found = self._database.select(Item, f"{SELECT} AND item.id = ?", story_id, item_id)
        return only(found, "Story item")

    def add(self, story_id: str, generation_id: str, start_ms: int | None, track: int) -> Item:
        """A generation that is already in the story stays where it is."""
        with self._editing(story_id) as connection:
            sql = "SELECT 1 FROM generations WHERE id = ?"
            only(self._database.query(sql, generation_id), "Generation")
            items = self.of(story_id)
            if present := [item for item in items if item.generation_id == generation_id]:
                return present[0]
            if start_ms is None:
                ends = (item.end_ms + GAP_MS for item in items if item.track == track)
                start_ms = max(ends, default=0)
            row = {"generation_id": generation_id, "start_time_ms": start_ms, "track": track}
            return self._insert(connection, story_id, row)

    def remove(self, story_id: str, item_id: str) -> None:
        with self._database.urgent_transaction(), self._editing(story_id) as connection:
            connection.execute(
                "DELETE FROM story_items WHERE id = ?", (self.get(story_id, item_id).id,)
            )

    def change(self, story_id: str, item_id: str, **changes: object) -> Item:
        with self._editing(story_id) as connection:
            item = self.get(story_id, item_id)
            if version_id := changes.get("version_id"):
                sql = "SELECT 1 FROM versions WHERE id = ? AND generation_id = ?"
                only(self._database.query(sql, version_id, item.generation_id), "Version")
            update(connection, "story_items", item_id, changes)
            item = self.get(story_id, item_id)
            if "trim_end_ms" in changes and not item.length_ms:
                raise NotFound(f"No audio is left: the clip lasts {item.source_ms} ms")
            return _within_bounds(item)

    def split(self, story_id: str, item_id: str, at_ms: int) -> list[Item]:
        """`at_ms` counts from the trimmed start."""
        with self._editing(story_id) as connection:
            item = self.get(story_id, item_id)
            if not 0 < at_ms < item.length_ms:
                raise NotFound(f"The cut is not inside the clip, which lasts {item.length_ms} ms")
            cut = item.trim_start_ms + at_ms
            left = self.change(story_id, item_id, trim_end_ms=item.source_ms - cut)
            right = {"trim_start_ms": cut, "start_time_ms": item.start_time_ms + at_ms}
            return [left, self._insert(connection, story_id, _row_of(item) | right)]

    def duplicate(self, story_id: str, item_id: str) -> Item:
        with self._editing(story_id) as connection:
            item = self.get(story_id, item_id)
            after = {"start_time_ms": item.end_ms + GAP_MS}
            return self._insert(connection, story_id, _row_of(item) | after)

    def set_starts(self, story_id: str, starts: Mapping[str, int]) -> None:
        """By generation. The parts of one that was split keep their distances."""
        with self._editing(story_id):
            parts = self._by_generation(story_id)
            if unknown := starts.keys() - parts.keys():
                raise InvalidInput(f"The generation {min(unknown)!r} is not in the story")
            for generation_id, start in starts.items():
                shift = start - parts[generation_id][0].start_time_ms
                for item in parts[generation_id]:
                    self.change(story_id, item.id, start_time_ms=item.start_time_ms + shift)

    def reorder(self, story_id: str, generation_ids: Sequence[str]) -> list[Item]:
        """End to end. A generation's parts take its places in turn, and its last has the rest."""
        with self._editing(story_id):
            parts, start = self._by_generation(story_id), 0
            if parts.keys() != set(generation_ids):
                raise InvalidInput(
                    "The order must name every generation of the story, and no other"
                )
            last_places = {generation_id: n for n, generation_id in enumerate(generation_ids)}
            for place, generation_id in enumerate(generation_ids):
                waiting = parts[generation_id]
                count = len(waiting) if place == last_places[generation_id] else 1
                parts[generation_id] = waiting[count:]
                for item in waiting[:count]:
                    start = self.change(story_id, item.id, start_time_ms=start).end_ms + GAP_MS
            return self.of(story_id)

    def _by_generation(self, story_id: str) -> dict[str, list[Item]]:
        parts: dict[str, list[Item]] = {}
        for item in self.of(story_id):
            parts.setdefault(item.generation_id, []).append(item)
        return parts

    def _insert(
        self, connection: sqlite3.Connection, story_id: str, row: Mapping[str, object]
    ) -> Item:
        own = {"id": new_id(), "story_id": story_id, "created_at": now()}
        insert(connection, "story_items", {**row, **own})
        return _within_bounds(self.get(story_id, own["id"]))

    @contextmanager
    def _editing(self, story_id: str) -> Iterator[sqlite3.Connection]:
        with self._database.transaction() as connection:
            sql = "UPDATE stories SET updated_at = ? WHERE id = ? RETURNING id"
            only(self._database.query(sql, now(), story_id), "Story")
            yield connection


def _row_of(item: Item) -> dict[str, object]:
    return {field.name: getattr(item, field.name) for field in fields(Placing)}


def _within_bounds(item: Item) -> Item:
    if item.end_ms > MAX_STORY_MS:
        raise InvalidInput(TOO_LONG)
    return item
