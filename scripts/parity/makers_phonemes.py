"""The makers' phonemiser, misaki, without the spaCy model that it would download.

That model is not on PyPI. misaki takes only tokens and Penn tags from it, so spaCy's own English
tokeniser and TextBlob's rule-based tagger stand in.
"""

from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import spacy
from misaki import en, espeak
from textblob.en import parser

# Where TextBlob's tags for marks differ from spaCy's.
MARK_TAGS = {"(": "-LRB-", ")": "-RRB-", "‘": "``", "“": "``", "’": "''", "”": "''", "-": "HYPH"}


class Tagger:
    def __init__(self) -> None:
        self._tokenise = spacy.blank("en")

    def __call__(self, text: str) -> Any:
        tokens = self._tokenise(text)
        words = [token.text.replace("’", "'") for token in tokens]
        for token, (_, tag) in zip(tokens, parser.find_tags(words), strict=True):
            token.tag_ = MARK_TAGS.get(token.text, tag)
        return tokens


class MakersEnglish:
    def __init__(self, british: bool) -> None:
        with (
            patch("spacy.util.is_package", return_value=True),
            patch("spacy.load", return_value=Tagger()),
        ):
            self._g2p = en.G2P(british=british, fallback=espeak.EspeakFallback(british))

    def words(self, text: str) -> Iterator[tuple[int, str]]:
        """Each token's offset in the text, and its phonemes."""
        offset = 0
        for token in self._g2p(text)[1]:
            offset = text.index(token.text, offset)
            yield offset, token.phonemes or ""
            offset += len(token.text)
