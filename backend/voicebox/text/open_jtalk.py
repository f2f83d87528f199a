"""Japanese words and their readings, by Open JTalk.

It does without Sudachi, which would correct a few readings for a dictionary of 200 MB.
"""

from collections.abc import Iterator

import pyopenjtalk
from pyopenjtalk._unknown_kanji import read_unknown_kanji

from voicebox.text.sentences import next_cut

LONG_VOWEL, WHISPER_MARK = "ー", "’"


def readings(text: str) -> Iterator[tuple[str, str]]:
    """Each word, with numbers in kanji, and its katakana."""
    _do_without_sudachi()
    for word in pyopenjtalk.run_frontend(text, use_sudachi_kanji_yomi=False):
        # Only the sound has the changes after a number, and only the spelling has the long vowels.
        spelling, sound = word["read"], word["pron"].replace(WHISPER_MARK, "")
        if len(spelling) == len(sound):
            pairs = zip(spelling, sound, strict=True)
            sound = "".join(spelt if said == LONG_VOWEL else said for spelt, said in pairs)
        yield word["string"], sound


def morphemes(text: str, offset: int = 0) -> Iterator[tuple[int, int, list[str]]]:
    """The start, end and phonemes of each."""
    _do_without_sudachi()
    try:
        mapping = pyopenjtalk.g2p_mapping(text, use_sudachi_kanji_yomi=False)
    except ValueError:
        # It loses its place in a few odd numerals, such as "億2 万", and finds it in their halves.
        if len(text) < 2:
            raise
        middle = min(next_cut(text, 0, len(text) // 2)[0], len(text) - 1)
        yield from morphemes(text[:middle], offset)
        yield from morphemes(text[middle:], offset + middle)
    else:
        for morpheme in mapping:
            start, end = morpheme["char_span"]
            yield offset + start, offset + end, morpheme["phonemes"]


def _do_without_sudachi() -> None:
    """No option reaches this step. Given no text, it reads rare kanji from Unihan alone."""
    vars(pyopenjtalk)["read_unknown_kanji"] = lambda features, _: read_unknown_kanji(features)
