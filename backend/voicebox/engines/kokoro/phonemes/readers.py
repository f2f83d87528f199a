"""A reader for each of Kokoro's accents, made on first use."""

from typing import Protocol

import regex

from voicebox.engines.kokoro.phonemes import espeak_spelling
from voicebox.engines.kokoro.phonemes.by_espeak import EspeakReader
from voicebox.engines.kokoro.phonemes.dictionary import Dictionary
from voicebox.engines.kokoro.phonemes.english import EnglishReader
from voicebox.engines.kokoro.phonemes.words import Word
from voicebox.text.espeak import Espeak

# By the first letter of a voice's name.
ESPEAK_ACCENTS = {
    "e": ("es", espeak_spelling.SPANISH),
    "f": ("fr", espeak_spelling.UNMARKED),
    "h": ("hi", espeak_spelling.UNMARKED),
    "i": ("it", espeak_spelling.ITALIAN),
    "p": ("pt-br", espeak_spelling.PORTUGUESE),
}
ACCENTS = dict(zip("en es fr hi it ja pt zh".split(), "aefhijpz", strict=True))
LATIN = regex.compile(r"\p{Latin}++(?:[' -]\p{Latin}++)*+")


class Reader(Protocol):
    def read(self, text: str) -> list[Word]: ...


class WithEnglish:
    """Latin letters in a text whose own reader would drop them."""

    def __init__(self, own: Reader, english: Reader) -> None:
        self._own, self._english = own, english

    def read(self, text: str) -> list[Word]:
        latin = [
            Word(run.start() + word.start, run.start() + word.end, word.sounds)
            for run in LATIN.finditer(text)
            for word in self._english.read(run[0])
        ]
        return sorted(latin + self._own.read(text), key=lambda word: word.start)


class Readers:
    def __init__(self) -> None:
        self._espeak = Espeak()
        self._by_accent: dict[str, Reader] = {}

    def of(self, accent: str) -> Reader:
        if accent not in self._by_accent:
            self._by_accent[accent] = self._make(accent)
        return self._by_accent[accent]

    def _make(self, accent: str) -> Reader:
        if accent == "j":
            from voicebox.engines.kokoro.phonemes.japanese import JapaneseReader

            return JapaneseReader()
        if accent == "z":
            from voicebox.engines.kokoro.phonemes.chinese import ChineseReader

            return WithEnglish(ChineseReader(), self.of("a"))
        if accent in ESPEAK_ACCENTS:
            return EspeakReader(self._espeak, *ESPEAK_ACCENTS[accent])
        return EnglishReader(Dictionary(self._espeak, "us" if accent == "a" else "gb"))
