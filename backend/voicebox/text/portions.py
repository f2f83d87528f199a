"""Cuts a text into parts that a language model can take one at a time, losing nothing."""

from collections.abc import Iterator

import regex

# The last paragraph's end that fits, else sentence's, else word's.
BREAKS = tuple(
    regex.compile(f"(?r){pattern}")
    for pattern in (r"\s*\n\s*", r"(?<=[.!?…]['\"”’)]?)\s+|(?<=[。！？])", r"\s+")
)
SPACE = regex.compile(r"\s*")


def portions(text: str, limit: int) -> Iterator[tuple[str, str]]:
    """Each with the space that follows it."""
    text, start = text.strip(), 0
    while len(text) - start > limit:
        found = (pattern.search(text, start + limit // 4, start + limit) for pattern in BREAKS)
        cut = next((match.start() for match in found if match), start + limit)
        portion = text[start:cut].rstrip()
        space = SPACE.match(text, start + len(portion))
        assert space
        yield portion, space[0]
        start = space.end()
    if text:
        yield text[start:], ""
