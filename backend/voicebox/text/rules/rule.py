from collections.abc import Callable, Iterable

import regex

from voicebox.text.traced import Match, Rewrite

# What may touch a word. Both also hold the empty string, which is the edge of the text.
OPENING, CLOSING = " \"'([«¿¡—…-", " \"')]»—…-.,;:!?"


def rule(pattern: str, reading: str | Callable[[Match], str | None]) -> Rewrite:
    """A rewrite whose words are kept apart from the words that touch the match."""

    def spaced(match: Match) -> str | None:
        words = reading(match) if callable(reading) else reading
        if not words or words == match[0]:
            return words
        start, end = match.span()
        before, after = match.string[max(start - 1, 0) : start], match.string[end : end + 1]
        return f"{' ' * (before not in OPENING)}{words}{' ' * (after not in CLOSING)}"

    return regex.compile(pattern), spaced


def any_of(words: Iterable[str]) -> str:
    """A pattern for these exact strings, the longest first."""
    return f"(?:{'|'.join(map(regex.escape, sorted(words, key=len, reverse=True)))})"


def table(rows: str) -> dict[str, str]:
    """From "key value, key longer value"."""
    pairs = (row.split(maxsplit=1) for row in rows.split(","))
    return {key: value.strip() for key, value in pairs}
