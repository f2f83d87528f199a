"""English text to the model's tokens: one for each code point of eSpeak's IPA."""

import unicodedata
from pathlib import Path

from voicebox.engines.model_files import reading
from voicebox.text.espeak import Espeak
from voicebox.text.lexicon import LETTER_A
from voicebox.text.sentences import with_full_stop

DIALECT = "en-us"
# The model was trained without a space after a sentence.
SPACED_MARKS = (",", ":", ";")


class Phonemes:
    def __init__(self, path: Path) -> None:
        with reading(path):
            lines = (line.split("\t") for line in path.read_text("utf-8-sig").splitlines() if line)
            self._tokens = {symbol: int(number) for symbol, number in lines}
            self.count, self.pad = len(self._tokens), self._tokens["_"]
        self._espeak = Espeak()

    def __call__(self, text: str) -> list[int]:
        # eSpeak takes any lone A for the article.
        clauses = self._espeak.clauses(with_full_stop(LETTER_A.sub("eigh", text)), DIALECT)
        ipa = "".join(
            sounds + mark + " " * (not mark or mark in SPACED_MARKS) for sounds, mark in clauses
        )
        symbols = unicodedata.normalize("NFD", ipa.strip())
        return [self._tokens[symbol] for symbol in symbols if symbol in self._tokens]
