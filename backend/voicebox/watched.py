"""A value that pushes its changes to any number of readers."""

import asyncio
from collections.abc import AsyncIterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Watched(Generic[T]):
    """A slow reader skips to the newest value, so it holds no backlog and never misses the last."""

    def __init__(self, value: T) -> None:
        self.value = value
        self._changed = asyncio.Event()

    def set(self, value: T) -> None:
        self.value = value
        self._changed.set()
        self._changed = asyncio.Event()

    async def follow(self) -> AsyncIterator[T]:
        """The current value, then each change."""
        while True:
            changed = self._changed
            yield self.value
            await changed.wait()
