"""The values that pass between the server and an engine."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]


@dataclass(frozen=True)
class Audio:
    """Mono, with full scale at 1."""

    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


@dataclass(frozen=True)
class Recording:
    path: str
    transcript: str


@dataclass(frozen=True)
class Voice:
    """A preset with its files in the model's folder, recordings to clone, or a description."""

    preset: str | None = None
    files: tuple[str, ...] = ()
    recordings: tuple[Recording, ...] = ()
    description: str | None = None


@dataclass(frozen=True)
class Utterance:
    """One chunk of a text. `position` counts chunks from 0."""

    text: str
    voice: Voice
    language: str = "en"
    seed: int = 0
    position: int = 0
    instruct: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
