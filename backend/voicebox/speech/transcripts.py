"""A model that continues a recording says whatever its transcript has too much, or too little."""

import wave
from collections.abc import Iterable

import regex

from voicebox.errors import SAMPLE_DELETED, EngineFailed, InvalidInput
from voicebox.text.chunks import DENSITY
from voicebox.utterance import Recording

# Ordinary speech has 10 to 15.
MIN_LETTERS_PER_SECOND, MAX_LETTERS_PER_SECOND = 2, 35
SYLLABLES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{N}]")


def check_transcripts(recordings: Iterable[Recording]) -> None:
    for recording in recordings:
        try:
            with wave.open(recording.path) as file:
                seconds = file.getnframes() / file.getframerate()
        except FileNotFoundError:
            raise EngineFailed(SAMPLE_DELETED) from None
        text = recording.transcript
        letters = sum(map(str.isalnum, text)) + (DENSITY - 1) * len(SYLLABLES.findall(text))
        if not MIN_LETTERS_PER_SECOND <= letters / seconds <= MAX_LETTERS_PER_SECOND:
            fault = "short" if letters < MIN_LETTERS_PER_SECOND * seconds else "long"
            raise InvalidInput(
                f"The transcript {text[:60]!r} is too {fault} for its sample of {seconds:.0f} s; "
                "correct it to the words that are said"
            )
