"""Respells the scripts that the multilingual model cannot read as they are written."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import regex

from voicebox.engines.model_files import reading

CANGJIE_FILE = "Cangjie5_TC.json"
HAN = regex.compile(r"\p{Han}")
JAPANESE_RUN = regex.compile(r"(?:[\p{Han}\p{Hiragana}\p{Katakana}ー\d]|(?<=\d)[.,](?=\d))+")
TO_HIRAGANA = {code: code - ord("ァ") + ord("ぁ") for code in range(ord("ァ"), ord("ヶ") + 1)}
# After a space they are not taken for the particles, which sound otherwise.
PARTICLE_LOOKALIKES = ("は", "へ")
VOWEL_POINT = regex.compile(r"(?=\p{Hebrew})\p{Mn}")
# Square brackets would let a text spell out the model's control tokens.
ROUND_BRACKETS = str.maketrans("[]", "()")


class Respeller:
    """Each language's tables and models are loaded when it is first spoken."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __call__(self, text: str, language: str) -> str:
        """Korean needs no step of its own: the decomposed form spells its syllables out."""
        steps = {"zh": _spaced_words, "ja": _kanji_as_hiragana, "he": self._with_vowel_points}
        text = unicodedata.normalize("NFKC", text)
        text = unicodedata.normalize("NFKD", steps.get(language, str)(text).lower())
        return HAN.sub(lambda han: self._by_shape(han[0]), text.translate(ROUND_BRACKETS))

    def _by_shape(self, character: str) -> str:
        code = self._cangjie.get(character)
        return "".join(f"[cj_{key}]" for key in f"{code}.") if code else character

    @cached_property
    def _cangjie(self) -> dict[str, str]:
        """Each character's keys, with a number if earlier ones have the same."""
        earlier: Counter[str] = Counter()
        numbered: dict[tuple[str, str], str] = {}
        codes = {}
        with reading(self._folder / CANGJIE_FILE) as path:
            for line in json.loads(path.read_bytes()):
                character, keys, *_ = line.split("\t")
                code = f"{keys}{earlier[keys] or ''}"
                codes[character] = numbered.setdefault((character, keys), code)
                earlier[keys] += 1
        return codes

    def _with_vowel_points(self, text: str) -> str:
        """A word that has some keeps its own."""
        words = zip(text.split(" "), self._add_points(text).split(" "), strict=True)
        return " ".join(own if VOWEL_POINT.search(own) else guess for own, guess in words)

    @cached_property
    def _add_points(self) -> Callable[[str], str]:
        from piper.hebrew import NakdimonDiacritizer

        return NakdimonDiacritizer().diacritize


def _spaced_words(text: str) -> str:
    import rjieba

    return " ".join(word for word in rjieba.cut(text) if not word.isspace())


def _kanji_as_hiragana(text: str) -> str:
    from voicebox.text.open_jtalk import readings

    def respell(written: str, katakana: str) -> str:
        if not (HAN.search(written) and JAPANESE_RUN.fullmatch(katakana)):
            return written
        hiragana = katakana.translate(TO_HIRAGANA)
        return " " * hiragana.startswith(PARTICLE_LOOKALIKES) + hiragana

    return JAPANESE_RUN.sub(lambda run: "".join(respell(*word) for word in readings(run[0])), text)
