"""What the desktop app is told of speech that agents ask for."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# A listener that has stopped reading misses what comes after these.
MAX_UNREAD = 1000

Announcement = tuple[str, dict[str, str | None]]


class Announcements:
    def __init__(self) -> None:
        self._listeners: set[asyncio.Queue[Announcement]] = set()

    def send(self, event: str, **fields: str | None) -> None:
        for listener in self._listeners:
            with suppress(asyncio.QueueFull):
                listener.put_nowait((event, fields))

    @contextmanager
    def listening(self) -> Iterator[asyncio.Queue[Announcement]]:
        self._listeners.add(listener := asyncio.Queue[Announcement](MAX_UNREAD))
        try:
            yield listener
        finally:
            self._listeners.remove(listener)
