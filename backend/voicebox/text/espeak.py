"""Text to IPA with the eSpeak NG that Piper's package carries."""

import re

# eSpeak drops the end of a word whose phonemes overflow its buffer.
OVERLONG_WORD = re.compile(r"\d{18}(?=\d)|[^\W\d_]{40}(?=[^\W\d_])")
LANGUAGE_SWITCH = re.compile(r"\([^)]*\)")


def break_overlong_words(text: str) -> str:
    return OVERLONG_WORD.sub(r"\g<0> ", text)


class Espeak:
    def __init__(self) -> None:
        from piper import espeakbridge
        from piper.phonemize_espeak import ESPEAK_DATA_DIR

        espeakbridge.initialize(str(ESPEAK_DATA_DIR))
        self._library = espeakbridge

    def ipa(self, text: str, dialect: str) -> str:
        """Words separated by spaces, without punctuation."""
        self._library.set_voice(dialect)
        clauses = self._library.get_phonemes(break_overlong_words(text))
        return LANGUAGE_SWITCH.sub("", " ".join(phonemes for phonemes, _, _ in clauses))
