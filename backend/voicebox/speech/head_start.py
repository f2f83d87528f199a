"""A stream that shares the engine starts a little later, rather than stop in mid-sentence."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from voicebox.text.pace import letter_costs

# No head start saves a long stream on an engine that cannot keep up, so there is a limit.
MAX_HEAD_START_SECONDS = 15
STEP_SECONDS = 0.1
MARGIN = 1.2
# How much of what was measured before still counts after each chunk.
MEMORY = 0.8


class Cost(NamedTuple):
    """Of a chunk, in seconds."""

    making: float
    playing: float


class Need(NamedTuple):
    """A listener's audio runs out in `in_hand` seconds, and these chunks are to follow it."""

    in_hand: float
    chunks: Sequence[Cost]

    def deadlines(self) -> Iterator[tuple[float, float]]:
        """For each chunk, when it is due and how long it takes."""
        due = self.in_hand
        for making, playing in self.chunks:
            yield due, making
            due += playing


class Pace:
    """What a model's recent chunks have cost, at a speed of one."""

    def __init__(self) -> None:
        self._letters = self._making = self._playing = 0.0

    def note(self, text: str, cost: Cost) -> None:
        self._letters = MEMORY * self._letters + sum(letter_costs(text))
        self._making = MEMORY * self._making + cost.making
        self._playing = MEMORY * self._playing + cost.playing

    def forecast(self, texts: Iterable[str], speed: float, stretch: float) -> list[Cost]:
        """The engine applies `speed`, and mastering `stretch`. Before any chunk it is empty."""
        shares = (
            sum(letter_costs(text)) / self._letters / speed for text in texts if self._letters
        )
        return [Cost(MARGIN * s * self._making, s * self._playing / stretch) for s in shares]


def head_start(own: Need, others: Sequence[Need]) -> float:
    """The shortest wait after which starting to play makes nobody's audio late."""

    def lateness_after(wait: float) -> float:
        return _lateness([own._replace(in_hand=own.in_hand + wait), *others])

    unavoidable = lateness_after(MAX_HEAD_START_SECONDS)
    waits = (n * STEP_SECONDS for n in range(round(MAX_HEAD_START_SECONDS / STEP_SECONDS)))
    enough = (wait for wait in waits if lateness_after(wait) <= unavoidable + 1e-6)
    return next(enough, MAX_HEAD_START_SECONDS)


def _lateness(needs: Iterable[Need]) -> float:
    """Summed over the chunks, when each is made in order of need."""
    clock = late = 0.0
    for due, making in sorted(deadline for need in needs for deadline in need.deadlines()):
        clock += making
        late += max(0, clock - due)
    return late
