"""How far a download has come."""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from voicebox.watched import Watched

REPORT_EVERY_SECONDS = 0.5


@dataclass(frozen=True)
class Progress:
    status: Literal["downloading", "extracting", "complete", "error"]
    current: int = 0
    total: int = 0
    filename: str | None = None
    error: str | None = None
    timestamp: datetime = field(default_factory=datetime.now)

    @property
    def age_seconds(self) -> float:
        return (datetime.now() - self.timestamp).total_seconds()

    @property
    def has_ended(self) -> bool:
        return self.status in ("complete", "error")

    @property
    def percent(self) -> float:
        if self.status == "complete":
            return 100
        # Clients take 100 as done, and the files are still to be verified.
        return min(100 * self.current / self.total, 99.9) if self.total else 0


class Reporter:
    """Publishes one file's bytes as the whole download's, each percent or half second."""

    def __init__(self, watched: Watched[Progress | None], start: Progress) -> None:
        self._watched = watched
        self._start = start

    def __call__(self, held: int) -> None:
        now = replace(self._start, current=self._start.current + held, timestamp=datetime.now())
        last = self._watched.value
        if (
            last is None
            or last.total != now.total
            or now.percent - last.percent >= 1
            or last.age_seconds >= REPORT_EVERY_SECONDS
        ):
            self._watched.set(now)


async def until_ended(watched: Watched[Progress | None]) -> AsyncIterator[Progress]:
    """From the present state, even if that is an ending: clients subscribe after they ask."""
    async for progress in watched.follow():
        if progress:
            yield progress
            if progress.has_ended:
                return
