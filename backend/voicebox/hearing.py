"""The values that pass between the server and a model that transcribes."""

from dataclasses import dataclass

import numpy as np

from voicebox.utterance import Samples

HEARING_RATE = 16_000
# What Whisper takes in at once.
WINDOW_SAMPLES = 30 * HEARING_RATE
MAX_HEARD_SECONDS = 24 * 3600
# How a recording waits on disk for its turn.
PCM_TYPE, PCM_SCALE = np.dtype("<i2"), 2**15 - 1
PCM_BYTES_PER_SECOND = HEARING_RATE * PCM_TYPE.itemsize


def to_pcm(samples: Samples) -> bytes:
    return bytes((samples.clip(-1, 1) * PCM_SCALE).round().astype(PCM_TYPE))


def from_pcm(pcm: bytes) -> Samples:
    return np.frombuffer(pcm, PCM_TYPE).astype(np.float32) / np.float32(PCM_SCALE)


@dataclass(frozen=True)
class Listening:
    """Without a language, the model finds it. `prompt` suggests spellings and a style."""

    language: str | None = None
    prompt: str | None = None
    time_segments: bool = False
    time_words: bool = False


@dataclass(frozen=True)
class Said:
    """Its text has the space before it, in a language that has spaces."""

    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Heard:
    """What was said in a recording from where the last of these ended, up to `until` seconds."""

    until: float
    language: str | None = None
    segments: tuple[Said, ...] = ()
    words: tuple[Said, ...] = ()

    @property
    def text(self) -> str:
        return "".join(segment.text for segment in self.segments).strip()

    @classmethod
    def join(cls, parts: list["Heard"]) -> "Heard":
        return cls(
            parts[-1].until,
            next((part.language for part in parts if part.language), None),
            tuple(segment for part in parts for segment in part.segments),
            tuple(word for part in parts for word in part.words),
        )
