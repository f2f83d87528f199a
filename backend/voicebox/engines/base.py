"""What the worker asks of an engine. Each engine's module names its class `ENGINE`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from voicebox.utterance import Take, Utterance, Voice

Prepared = TypeVar("Prepared")


@dataclass(frozen=True)
class Context:
    model_folder: Path
    cache_folder: Path
    # Raises once the request is cancelled. Call it several times a second.
    check_cancelled: Callable[[], None]


class Engine(Protocol[Prepared]):
    description: str

    def __init__(self, context: Context) -> None:
        """Loads the model."""

    def prepare(self, voice: Voice) -> Prepared:
        """The costly part of a voice. The worker keeps the result for later requests."""

    def speak(self, utterance: Utterance, voice: Prepared) -> Iterator[Take]: ...
