"""The values that pass between the server and an engine."""

from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
# What an engine derives from a recording lies beside it, with an extension that starts so.
PROMPT_SUFFIX = ".prompt-"
# What it fits to all of a profile's recordings has this name, and the engine's as its extension.
FITTED_STEM = "fitted"


@dataclass(frozen=True)
class Audio:
    """Mono, with full scale at 1."""

    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


class WordTime(NamedTuple):
    """Where a word is in an utterance's text, and when it is said."""

    char_start: int
    char_end: int
    start: float
    end: float

    def shifted(self, seconds: float) -> "WordTime":
        return self._replace(start=self.start + seconds, end=self.end + seconds)


@dataclass(frozen=True)
class Take:
    """What an engine made. One that cannot time words leaves them out."""

    audio: Audio
    words: tuple[WordTime, ...] = ()

    @classmethod
    def join(cls, takes: list["Take"]) -> "Take":
        starts = accumulate((take.audio.seconds for take in takes), initial=0.0)
        placed = zip(takes, starts, strict=False)
        words = tuple(word.shifted(start) for take, start in placed for word in take.words)
        samples = np.concatenate([take.audio.samples for take in takes])
        return cls(Audio(samples, takes[0].audio.rate), words)


@dataclass(frozen=True)
class Recording:
    path: str
    transcript: str


@dataclass(frozen=True)
class Voice:
    """A preset, recordings to clone, or a description, with its files in the model's folder."""

    preset: str | None = None
    files: tuple[str, ...] = ()
    blend: tuple[float, ...] = ()  # A weight for each file, if the preset mixes several.
    recordings: tuple[Recording, ...] = ()
    language: str | None = None  # Of the recordings.
    description: str | None = None


@dataclass(frozen=True)
class Utterance:
    """One chunk of a text. `position` counts chunks from 0."""

    text: str
    voice: Voice
    language: str = "en"
    seed: int = 0
    position: int = 0
    speed: float = 1
    instruct: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
