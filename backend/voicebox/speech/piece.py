from collections.abc import Sequence
from dataclasses import dataclass

from voicebox.text.timings import Timing
from voicebox.utterance import Audio


@dataclass(frozen=True)
class Piece:
    """The next stretch of a recording. Times count from the recording's start."""

    audio: Audio
    progress: float  # The share of the text that has been said.
    timings: Sequence[Timing] = ()
    heading: tuple[str, float] | None = None  # One that this piece opens, and when.
