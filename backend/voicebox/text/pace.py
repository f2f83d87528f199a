"""How long a text takes to say, for an engine that is given its characters."""

from collections.abc import Iterator

import regex

# One of these takes about as long to say as three letters.
SYLLABLES, SYLLABLE_LETTERS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}", 3
# A digit that no rule has spelled out is a word or two, and a bracket may open a long laugh.
COSTS = {"syllable": SYLLABLE_LETTERS, "digit": 8, "tag": 15, None: 1}
CHARACTER = regex.compile(rf"(?s)(?P<syllable>[{SYLLABLES}])|(?P<digit>\p{{N}})|(?P<tag>\[)|.")


def letter_costs(text: str) -> Iterator[int]:
    """For each character, in letters."""
    return (COSTS[match.lastgroup] for match in CHARACTER.finditer(text))
