"""Jobs wait only for jobs of about their own length, so a sentence never waits for a book."""

import asyncio
from bisect import bisect_left
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

# A few sentences, a page, and the rest.
LANE_CHARS = (300, 5000)

Report = Callable[[int], None]


class Lanes:
    def __init__(self) -> None:
        self._lanes: list[dict[asyncio.Event, Report]] = [{} for _ in range(len(LANE_CHARS) + 1)]

    @asynccontextmanager
    async def wait(self, text: str, report: Report) -> AsyncIterator[None]:
        """Enters at the head of the text's lane, and until then reports how many are ahead."""
        lane, at_head = self._lanes[bisect_left(LANE_CHARS, len(text))], asyncio.Event()
        lane[at_head] = report
        try:
            _advance(lane)
            await at_head.wait()
            yield
        finally:
            del lane[at_head]
            _advance(lane)


def _advance(lane: dict[asyncio.Event, Report]) -> None:
    for ahead, (at_head, report) in enumerate(lane.items()):
        report(ahead)
        if not ahead:
            at_head.set()
