"""Whether a profile's samples suit an engine."""

import math
import wave
from collections.abc import Iterable, Sequence

import regex

from voicebox.errors import SAMPLE_DELETED, EngineFailed, InvalidInput
from voicebox.models.entries import Engine
from voicebox.text.pace import SYLLABLE_LETTERS, SYLLABLES
from voicebox.utterance import Recording

# Ordinary speech has 10 to 15.
MIN_LETTERS_PER_SECOND, MAX_LETTERS_PER_SECOND = 2, 35
SYLLABLE = regex.compile(rf"[{SYLLABLES}\p{{N}}]")


def check_length(engine: Engine, profile_name: str, recordings: Sequence[Recording]) -> None:
    if not engine.min_reference_seconds:
        return
    if (seconds := sum(map(_seconds, recordings))) <= engine.min_reference_seconds:
        found = f"{math.floor(10 * seconds) / 10} s" if recordings else "no samples"
        raise InvalidInput(
            f"{engine.name} needs more than {engine.min_reference_seconds:g} s of speech to clone, "
            f"and the profile {profile_name!r} has {found}; add a sample"
        )


def check_transcripts(recordings: Iterable[Recording]) -> None:
    """A model that continues a recording adds or drops the words that its transcript has wrong."""
    for recording in recordings:
        text, seconds = recording.transcript, _seconds(recording)
        letters = sum(map(str.isalnum, text)) + (SYLLABLE_LETTERS - 1) * len(SYLLABLE.findall(text))
        if not MIN_LETTERS_PER_SECOND <= letters / seconds <= MAX_LETTERS_PER_SECOND:
            fault = "short" if letters < MIN_LETTERS_PER_SECOND * seconds else "long"
            raise InvalidInput(
                f"The transcript {text[:60]!r} is too {fault} for its sample of {seconds:.0f} s; "
                "correct it to the words that are said"
            )


def _seconds(recording: Recording) -> float:
    try:
        with wave.open(recording.path) as file:
            return int(file.getnframes()) / int(file.getframerate())
    except FileNotFoundError:
        raise EngineFailed(SAMPLE_DELETED) from None
