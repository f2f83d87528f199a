"""What the worker asks of an engine. Each engine's module names its class `ENGINE`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from voicebox.chatting import Chat, Reply
from voicebox.errors import NoRoom
from voicebox.hearing import Heard, Listening
from voicebox.utterance import Samples, Take, Utterance, Voice

Prepared = TypeVar("Prepared")


@dataclass(frozen=True)
class Context:
    model_folder: Path
    cache_folder: Path
    # Raises once the request is cancelled. Call it several times a second.
    check_cancelled: Callable[[], None]
    device: str = "cpu"  # By torch's name.
    free_memory_mb: float = math.inf

    def require_memory(self, size_in_bytes: int) -> None:
        if (needed := size_in_bytes / 2**20) > self.free_memory_mb:
            raise NoRoom(
                f"The model needs {needed:,.0f} MB of memory and {self.free_memory_mb:,.0f} MB are "
                "free for it; close other programs, or choose a smaller model"
            )


class Engine(Protocol[Prepared]):
    description: str

    def __init__(self, context: Context) -> None:
        """Loads the model."""

    def prepare(self, voice: Voice) -> Prepared:
        """The costly part of a voice. The worker keeps the result for later requests."""

    def speak(self, utterance: Utterance, voice: Prepared) -> Iterator[Take]:
        """The parts of one take. It raises `Overran` if the model does not stop."""


class Fitter(Protocol):
    """An engine whose voices take so long to prepare that other requests must pass meanwhile."""

    def fit(self, voice: Voice, seconds: float) -> float:
        """Goes on for about `seconds`, and returns the share that is done. At 1, it can speak."""


class Listener(Protocol):
    """A model that transcribes. It loads like an engine."""

    def hear(self, samples: Samples, offset: float, listening: Listening) -> Heard:
        """`samples` are a window of a recording, `offset` seconds into it."""


class Chatter(Protocol):
    """A language model. It loads like an engine."""

    def chat(self, chat: Chat, seconds: float) -> Reply | None:
        """Goes on with the reply for about `seconds`. None means that it is not yet whole."""
