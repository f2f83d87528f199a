"""The sounds of one English word: listed, inflected from a listed one, or guessed by eSpeak."""

import unicodedata
from collections.abc import Iterator
from typing import Literal

import regex

from voicebox.engines.kokoro.phonemes import espeak_spelling
from voicebox.text.espeak import Espeak
from voicebox.text.lexicon import Entry, read_lexicon

VOWELS = "AIOQWYaeiuæɐɑɒɔəɛɜɪʊʌᵻ"
HISSING, VOICELESS = "szʃʒʧʤ", "ptkfθsʃʧ"
FLAPPED_T = regex.compile(rf"(?<=[{VOWELS}ɹ])t$")
# Each ending, what the stem may have lost to it, and the kind of sound that it adds.
ENDINGS = (
    ("'s", "", "s"), ("s", "", "s"), ("es", "", "s"), ("ies", "y", "s"),
    ("ed", "e", "ed"), ("ed", "", "ed"), ("ied", "y", "ed"), ("'d", "", "ed"),
    ("ing", "e", "ing"), ("ing", "", "ing"), ("'ll", "", "ll"), ("'ve", "", "ve"),
)  # fmt: skip
DOUBLED = regex.compile(r"(?<=([b-df-hj-np-tv-z]))\1$")
PARTS = regex.compile(r"\p{Lu}?[\p{Ll}']+|[\p{Lu}']+(?!\p{Ll})|[^-\p{Lu}\p{Ll}]+")
SHORTEST_STEM = 3
INNER_WEAK_FORMS = {"a": "ə", "the": "ðə", "to": "tə"}
# The lexicon writes a flap and a glottal stop in symbols that this model spells otherwise.
MODEL_SPELLING = str.maketrans("ɾʔ", "Tt")


class Dictionary:
    def __init__(self, espeak: Espeak, region: Literal["us", "gb"]) -> None:
        self._espeak = espeak
        self._is_american = region == "us"
        self._entries = read_lexicon(region, "silver") | read_lexicon(region, "gold")

    def variants(self, word: str) -> dict[str, str | None]:
        """The choices for a word, or for its stem, that has more than one sound."""
        entries = (self._entry(stem) for stem in (word, *(stem for stem, _ in _stems(word))))
        entry = next(filter(None, entries), None)
        return entry if isinstance(entry, dict) else {}

    def sounds(self, word: str, variant: str = "DEFAULT") -> str:
        plain = "".join(
            c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c)
        )
        known = (self._known(form, variant) for form in (word, plain, plain.replace("-", "")))
        sounds = next(filter(None, known), None) or self._compound(word) or self._guess(word)
        return sounds.translate(MODEL_SPELLING)

    def _entry(self, word: str) -> Entry | None:
        forms = (word, word.lower(), word.capitalize(), word.upper())
        return next(filter(None, map(self._entries.get, forms)), None)

    def _listed(self, word: str, variant: str) -> str | None:
        entry = self._entry(word)
        return entry.get(variant) or entry["DEFAULT"] if isinstance(entry, dict) else entry

    def _known(self, word: str, variant: str) -> str | None:
        if listed := self._listed(word, variant):
            return listed
        for stem, ending in _stems(word):
            if sounds := self._listed(stem, "VERB" if ending in ("ed", "ing") else variant):
                return self._inflected(sounds, ending)
        return None

    def _inflected(self, stem: str, ending: str) -> str:
        last, glide = stem[-1], "ᵻ" if self._is_american else "ɪ"
        before_vowel = FLAPPED_T.sub("ɾ", stem) if self._is_american else stem
        match ending:
            case "s":
                return stem + (
                    f"{glide}z" if last in HISSING else "s" if last in VOICELESS else "z"
                )
            case "ed" if last in "td":
                return f"{before_vowel}{glide}d"
            case "ed":
                return stem + ("t" if last in VOICELESS else "d")
            case "ing":
                # A British "r" is heard only when a vowel follows.
                return f"{before_vowel}{'ɹ' * (not self._is_american and last in 'əː')}ɪŋ"
        return stem + ("" if last in VOWELS else "ə") + ending[0]

    def _compound(self, word: str) -> str | None:
        """As in "rabbit-hole" and "OpenOffice", with the main stress on the longest part."""
        parts = PARTS.findall(word)
        if len(parts) < 2 or not word.replace("-", "").replace("'", "").isalpha():
            return None
        sounds = [INNER_WEAK_FORMS.get(part) or self.sounds(part) for part in parts]
        strongest = max(reversed(range(len(sounds))), key=lambda index: len(sounds[index]))
        return "".join(
            part if index == strongest else part.replace("ˈ", "ˌ")
            for index, part in enumerate(sounds)
        )

    def _guess(self, word: str) -> str:
        if self._is_american:
            return espeak_spelling.respell(
                self._espeak.ipa(word, "en-us"), espeak_spelling.AMERICAN
            )
        return espeak_spelling.respell(self._espeak.ipa(word, "en"), espeak_spelling.BRITISH)


def _stems(word: str) -> Iterator[tuple[str, str]]:
    for ending, lost, kind in ENDINGS:
        if word.endswith(ending) and not word.endswith("ss"):
            stem = word.removesuffix(ending) + lost
            if len(stem) >= SHORTEST_STEM or "'" in ending:
                yield stem, kind
                if kind != "s" and DOUBLED.search(stem):
                    yield stem[:-1], kind
