"""Cuts a text into chunks that an engine can say in one pass."""

import re
import unicodedata
from collections.abc import Iterator

TITLES = ("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Jr", "Sr", "vs")
# A full stop that follows neither a title nor a dotted abbreviation such as "e.g.".
FULL_STOP = "".join(rf"(?<!\b{title})" for title in TITLES) + r"(?<!\.[^\W\d])\."

CLOSERS = r"[\"'”’»)\]」』]*"
# Best first. A chunk ends where a match ends.
BOUNDARIES = (
    re.compile(rf"(?:{FULL_STOP}|[!?…।؟]){CLOSERS} |[。！？]{CLOSERS}"),
    re.compile(rf"[,;:]{CLOSERS} |[—，、；：]"),
    re.compile(" "),
)
TAG = re.compile(r"\[[^\[\]]{1,40}\]")
PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|\u2029")
CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")
INVISIBLE = re.compile("[\ufeff\u00ad]")


def split_text(text: str, limit: int) -> list[str]:
    """Chunks of at most `limit` characters. Those with no letter or digit are left out."""
    text = unicodedata.normalize("NFC", CONTROLS.sub(" ", INVISIBLE.sub("", text)))
    paragraphs = (" ".join(paragraph.split()) for paragraph in PARAGRAPH_BREAK.split(text))
    chunks = (chunk for paragraph in paragraphs for chunk in cut(paragraph, limit))
    return list(filter(is_speakable, chunks))


def is_speakable(text: str) -> bool:
    return any(character.isalnum() for character in text)


def cut(line: str, limit: int) -> Iterator[str]:
    """Pieces as long as fit, ending at a sentence, else a clause, else a space."""
    start = 0
    while start < len(line):
        fits = len(line) - start <= limit
        end = len(line) if fits else _best_end(line, start, limit)
        if piece := line[start:end].strip():
            yield piece
        start = end


def _best_end(line: str, start: int, limit: int) -> int:
    window = line[start : start + 2 * limit]
    in_tag = {i for tag in TAG.finditer(window) for i in range(tag.start() + 1, tag.end())}
    for boundary in BOUNDARIES:
        ends = [
            match.end()
            for match in boundary.finditer(window)
            if len(window[: match.end()].rstrip()) <= limit and match.end() not in in_tag
        ]
        if ends:
            return start + ends[-1]
    return start + max((end for end in range(1, limit + 1) if end not in in_tag), default=limit)
