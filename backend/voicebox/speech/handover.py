"""Takes on their way from the engine to whoever wants the audio."""

import asyncio
from collections.abc import AsyncIterator

from voicebox.text.chunks import Chunk
from voicebox.utterance import Take

# The one in the listener's hands, and those that the engine may make before it waits for them.
TAKES_AT_ONCE = 4


class Handover:
    """Room is reserved a take at a time, so an engine never waits for a listener within one."""

    def __init__(self, in_parts: bool) -> None:
        self.in_parts = in_parts
        self._room = asyncio.Semaphore(TAKES_AT_ONCE)
        self._items: asyncio.Queue[tuple[Chunk, Take | None] | Exception | None] = asyncio.Queue()
        self._is_flowing = asyncio.Event()
        self._is_flowing.set()

    @property
    def is_full(self) -> bool:
        return self._room.locked()

    def hold(self, seconds: float) -> None:
        """Nothing is passed on for that long, unless the engine ends or runs out of room."""
        self._is_flowing.clear()
        asyncio.get_running_loop().call_later(seconds, self._is_flowing.set)

    async def reserve(self) -> None:
        if self.is_full:
            self._is_flowing.set()
        await self._room.acquire()

    def put(self, chunk: Chunk, take: Take) -> None:
        self._items.put_nowait((chunk, take))

    def end_take(self, chunk: Chunk) -> None:
        self._items.put_nowait((chunk, None))

    def close(self, failure: Exception | None) -> None:
        self._items.put_nowait(failure)
        self._is_flowing.set()

    async def __aiter__(self) -> AsyncIterator[tuple[Chunk, Take | None]]:
        """Whole takes, or each take's parts and then None."""
        while item := await self._items.get():
            await self._is_flowing.wait()
            if isinstance(item, Exception):
                raise item
            _, take = item
            if take or self.in_parts:
                yield item
            if not take:
                self._room.release()
