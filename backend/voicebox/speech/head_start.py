"""A stream that shares the engine starts a little later, rather than stop in mid-sentence."""

from collections.abc import Iterable

from voicebox.text.pace import letter_costs

# No head start saves a long stream on an engine that cannot keep up, so there is a limit.
MAX_HEAD_START_SECONDS = 12
MARGIN = 1.2
# How much of what was measured before still counts after each chunk.
MEMORY = 0.8


class Pace:
    """How long a model's recent chunks took to make and to play, at a speed of one."""

    def __init__(self) -> None:
        self._letters = self._making = self._playing = 0.0

    def note(self, text: str, making: float, playing: float) -> None:
        self._letters = MEMORY * self._letters + sum(letter_costs(text))
        self._making = MEMORY * self._making + making
        self._playing = MEMORY * self._playing + playing

    def head_start(
        self, in_hand: float, upcoming: Iterable[str], streams: int, speed: float
    ) -> float:
        """How long to hold back `in_hand` seconds, so that each later text is ready in time."""
        ready = late = 0.0
        for text in upcoming:
            share = sum(letter_costs(text)) / self._letters / speed
            ready += MARGIN * streams * share * self._making
            late = max(late, ready - in_hand)
            in_hand += share * self._playing
        return min(late, MAX_HEAD_START_SECONDS)
