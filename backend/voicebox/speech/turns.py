"""Shares the processor between requests, a chunk at a time."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable

from voicebox.errors import Busy
from voicebox.speech.head_start import Cost, Need

# Nobody is listening to a job yet, so a stream may get this far ahead of its listener first.
JOB_SLACK_SECONDS = 15
# A slice of other work counts as the speech that could have been made in its time.
SLICE_SECONDS, SLICE_WORTH_SECONDS = 0.3, 3


class Claim:
    """One request's need for turns. It is due when a listener would run out of audio."""

    def __init__(self, live: bool) -> None:
        self.live = live
        self.forecast: Callable[[], list[Cost]] = list  # Of the chunks that it will ask for next.
        self._runs_out = time.monotonic()

    @property
    def due(self) -> float:
        return self._runs_out + (0 if self.live else JOB_SLACK_SECONDS)

    def add_audio(self, seconds: float) -> None:
        self._runs_out = max(self._runs_out, time.monotonic()) + seconds


class Turns:
    """The claim that is due soonest goes next, so a new request passes a long one."""

    def __init__(self, max_streams: int) -> None:
        self._max_streams = max_streams
        self._holder: Claim | None = None
        self._waiting: dict[Claim, asyncio.Event] = {}

    @property
    def needs_of_waiting_streams(self) -> list[Need]:
        now = time.monotonic()
        return [Need(claim.due - now, claim.forecast()) for claim in self._waiting if claim.live]

    def admit_listener(self) -> None:
        """A stream whose listener has paused waits for no turn, and so keeps nobody out."""
        if sum(claim.live for claim in self._waiting) >= self._max_streams:
            raise Busy(f"The server is busy: {self._max_streams} streams are waiting for it")

    async def take(self, claim: Claim) -> None:
        """Call it before each chunk, and `leave` at the end, however that comes."""
        granted = self._waiting[claim] = asyncio.Event()
        if self._holder in (None, claim):
            self._grant_next()
        await granted.wait()

    async def slices(self, live: bool) -> AsyncGenerator[float, None]:
        """Turns for work that is not speech, each with how long it may take."""
        claim = Claim(live)
        try:
            while True:
                await self.take(claim)
                yield SLICE_SECONDS
                claim.add_audio(SLICE_WORTH_SECONDS)
        finally:
            self.leave(claim)

    def leave(self, claim: Claim) -> None:
        self._waiting.pop(claim, None)
        if self._holder is claim:
            self._grant_next()

    def _grant_next(self) -> None:
        self._holder = min(self._waiting, key=lambda claim: claim.due, default=None)
        if self._holder:
            self._waiting.pop(self._holder).set()
