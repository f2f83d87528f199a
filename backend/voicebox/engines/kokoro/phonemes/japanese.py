"""Japanese, with the readings of Open JTalk."""

from collections.abc import Iterator

import pyopenjtalk
import regex
from pyopenjtalk._unknown_kanji import read_unknown_kanji

from voicebox.engines.kokoro.phonemes.espeak_spelling import respell
from voicebox.engines.kokoro.phonemes.words import Word
from voicebox.text.sentences import next_cut

# From Open JTalk's romanised phonemes, each followed by a space, to the model's narrow IPA.
SPELLING = (
    ("(?:pau|sil|unk|sp) ", ""),
    ("cl", "ʔ"),
    ("sh", "ɕ"),
    ("ch", "ʨ"),
    ("ts", "ʦ"),
    ("j", "ʥ"),
    ("ny|n(?= i)", "ɲ"),
    ("hy|h(?= i)", "ç"),
    ("(?<=[a-z])y", "ʲ"),
    ("(?<=[kg])w", "ᵝ"),
    ("([kgbpmrtdfv])(?= i)", r"\1ʲ"),
    ("z(?= [aeo])", "ʣ"),
    ("(?<=[szʦɕʨʥɲçʲ] )u", "ɨ"),
    ("u", "ɯ"),
    ("y", "j"),
    ("w", "β"),
    ("f", "ɸ"),
    ("r", "ɾ"),
    ("g", "ɡ"),
    ("ɴ(?= [mpb])", "m"),
    ("ɴ(?= [kɡ])", "ŋ"),
    ("ɴ(?= [ɲʨʥ])", "ɲ"),
    ("ɴ(?= [ntdɾz])", "n"),
    (" ", ""),
    (r"([aieo])\1", r"\1ː"),
    ("([ɯɨ])ɯ", r"\1ː"),
)
IN_NUMBER = regex.compile(r"(?<=\d[.,]?)[.,]?\d")


class JapaneseReader:
    """Does without Sudachi, which would correct a few readings for a dictionary of 200 MB."""

    def __init__(self) -> None:
        # No option reaches this step. Given no text, it reads rare kanji from Unihan alone.
        vars(pyopenjtalk)["read_unknown_kanji"] = lambda features, _: read_unknown_kanji(features)

    def read(self, text: str) -> list[Word]:
        words: list[Word] = []
        for start, end, phonemes in _morphemes(text, 0):
            # A capital vowel is a whispered one, which the model works out for itself.
            romanised = "".join("ɴ " if p == "N" else f"{p.lower()} " for p in phonemes)
            if not (sounds := respell(romanised, SPELLING)):
                continue
            # A number is several morphemes, and a doubled consonant belongs with what follows.
            is_part = words and (
                start < words[-1].end or start == end or IN_NUMBER.match(text, start)
            )
            if is_part or (words and words[-1].sounds.endswith("ʔ")):
                last = words.pop()
                start, end, sounds = last.start, max(end, last.end), last.sounds + sounds
            words.append(Word(start, end, sounds))
        return words


def _morphemes(text: str, offset: int) -> Iterator[tuple[int, int, list[str]]]:
    try:
        mapping = pyopenjtalk.g2p_mapping(text, use_sudachi_kanji_yomi=False)
    except ValueError:
        # It loses its place in a few odd numerals, such as "億2 万", and finds it in their halves.
        if len(text) < 2:
            raise
        middle = min(next_cut(text, 0, len(text) // 2)[0], len(text) - 1)
        yield from _morphemes(text[:middle], offset)
        yield from _morphemes(text[middle:], offset + middle)
    else:
        for morpheme in mapping:
            start, end = morpheme["char_span"]
            yield offset + start, offset + end, morpheme["phonemes"]
