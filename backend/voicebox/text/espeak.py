"""Text to IPA with the eSpeak NG that Piper's package carries."""

import re
from collections.abc import Callable, Iterator

from voicebox.text.sentences import cut

# eSpeak silently drops the end of a word, or of a clause, whose phonemes overflow its buffers.
# A clause overflows from about 1,250 symbols, which a few hundred digits reach.
OVERLONG_WORD = re.compile(r"[\d.]{18}(?=\d)|[^\W\d_]{40}(?=[^\W\d_])")
SAFE_SYMBOLS = 800
LANGUAGE_SWITCH = re.compile(r"\([^)]*\)")


def safe_pieces(text: str, count_symbols: Callable[[str], int]) -> Iterator[str]:
    """The text in pieces that eSpeak reads to their end. Ordinary prose stays whole."""
    text = OVERLONG_WORD.sub(r"\g<0> ", text)
    if len(text) < 2 or count_symbols(text) <= SAFE_SYMBOLS:
        yield text
    else:
        for half in cut(text, len(text) // 2):
            yield from safe_pieces(half, count_symbols)


class Espeak:
    def __init__(self) -> None:
        from piper import espeakbridge
        from piper.phonemize_espeak import ESPEAK_DATA_DIR

        espeakbridge.initialize(str(ESPEAK_DATA_DIR))
        self._library = espeakbridge

    def ipa(self, text: str, dialect: str) -> str:
        """Words separated by spaces, without punctuation."""
        return " ".join(sounds for sounds, _ in self.clauses(text, dialect))

    def clauses(self, text: str, dialect: str) -> list[tuple[str, str]]:
        """Each one's IPA, and the mark that ends it, if any."""
        self._library.set_voice(dialect)

        def count_symbols(piece: str) -> int:
            return len(" ".join(sounds for sounds, _ in self._read(piece)))

        return [
            clause for piece in safe_pieces(text, count_symbols) for clause in self._read(piece)
        ]

    def _read(self, text: str) -> list[tuple[str, str]]:
        clauses = self._library.get_phonemes(text)
        return [(LANGUAGE_SWITCH.sub("", phonemes), mark) for phonemes, mark, _ in clauses]
