"""Applies the user's pronunciation dictionary."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Protocol

import regex

from voicebox.text.clean import clean
from voicebox.text.markup import MARKUP
from voicebox.text.scripts import UNSPACED
from voicebox.text.traced import Traced

# Scripts without spaces have no word edges to wait for.
LETTER = rf"[[\w]--[{UNSPACED}]]"
EDGES = regex.compile(rf"(?V1)(?<!{LETTER})|(?!{LETTER})")
WHOLE = regex.compile(r".+")


class Entry(Protocol):
    @property
    def word(self) -> str: ...
    @property
    def spoken(self) -> str: ...
    @property
    def match_case(self) -> bool: ...


class Respeller:
    """Replaces whole words and phrases in one pass, the longest first. Later entries win ties."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._exact: dict[str, str] = {}
        self._any_case: dict[str, str] = {}
        for entry in entries:
            table = self._exact if entry.match_case else self._any_case
            for word in _forms(entry.word):
                table[word if entry.match_case else _folded(word)] = entry.spoken
        words = [*self._exact, *self._any_case]
        self._lengths = sorted({len(word) for word in words}, reverse=True)
        self._openings = {_folded(word[0]) for word in words}

    def __call__(self, text: Traced) -> Traced:
        if not self._lengths:
            return text
        edges = [edge.start() for edge in EDGES.finditer(text.text)]
        is_edge = set(edges)
        parts: list[Traced] = []
        done = 0
        for start in edges:
            if start >= done and _folded(text.text[start : start + 1]) in self._openings:
                for end in (start + length for length in self._lengths):
                    if end in is_edge and (spoken := self._lookup(text.text[start:end])):
                        parts += text[done:start], text[start:end].sub(WHOLE, clean(spoken).text)
                        done = end
                        break
        return Traced.join([*parts, text[done:]])

    def _lookup(self, word: str) -> str | None:
        return self._exact.get(word) or self._any_case.get(_folded(word))


def _folded(text: str) -> str:
    """Of the same length: `lower` would make two characters of a dotted capital I."""
    return text.replace("İ", "i").lower()


@lru_cache(2**14)
def _forms(word: str) -> tuple[str, ...]:
    """The text that it meets has lost its curly quotes and marks, unless the front end is off."""
    typed = clean(word)
    forms = (" ".join(form.text.split()) for form in (typed, typed.rewrite(MARKUP)))
    return tuple(filter(None, forms))
