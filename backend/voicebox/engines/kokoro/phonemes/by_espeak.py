"""Spanish, French, Hindi, Italian and Portuguese, which Kokoro learned from eSpeak."""

from difflib import SequenceMatcher
from itertools import accumulate, pairwise

import regex

from voicebox.engines.kokoro.phonemes.espeak_spelling import Spelling, respell
from voicebox.engines.kokoro.phonemes.words import Word
from voicebox.text.espeak import Espeak

# Marks inside "3,5" and "10:30" do not end a phrase.
PHRASE = regex.compile(r"(?:[^.,:;!?¿¡—…\"“”«»()\[\]।]|(?<=\w)[.,:](?=\w))++")
TOKEN = regex.compile(r"\S+")


class EspeakReader:
    def __init__(self, espeak: Espeak, dialect: str, spelling: Spelling) -> None:
        self._espeak, self._dialect, self._spelling = espeak, dialect, spelling

    def read(self, text: str) -> list[Word]:
        """A phrase at a time, since words change their neighbours' sounds."""
        words: list[Word] = []
        for phrase in PHRASE.finditer(text):
            tokens = list(TOKEN.finditer(text, *phrase.span()))
            sounds = self._sounds(phrase[0]).split()
            if len(sounds) != len(tokens):
                sounds = _shared_out(" ".join(sounds), [self._sounds(token[0]) for token in tokens])
            words += (Word(*token.span(), s) for token, s in zip(tokens, sounds, strict=True))
        return words

    def _sounds(self, text: str) -> str:
        return respell(self._espeak.ipa(text, self._dialect), self._spelling)


def _shared_out(phrase: str, alone: list[str]) -> list[str]:
    """A phrase's sounds, cut where its words' sounds on their own would start."""
    matches = SequenceMatcher(None, " ".join(alone), phrase, autojunk=False).get_matching_blocks()

    def place(offset: int) -> int:
        block = next((block for block in matches if offset < block.a + block.size), matches[-1])
        found = block.b + max(0, min(offset - block.a, block.size))
        # Only at a space: a cut must not add one.
        return phrase.rfind(" ", 0, found + 1) + 1 if found < len(phrase) else found

    starts = [place(offset) for offset in accumulate(len(word) + 1 for word in alone[:-1])]
    return [phrase[a:b] for a, b in pairwise([0, *starts, len(phrase)])][: len(alone)]
