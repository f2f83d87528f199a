"""Finds the headings, list items and paragraphs of Markdown or plain text."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

import regex

from voicebox.text.scripts import UNSPACED
from voicebox.text.traced import Rewrite, Traced


class Kind(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    ITEM = auto()  # Also a row of a table, a line of code, or a line broken on purpose.
    RULE = auto()


@dataclass(frozen=True)
class Block:
    kind: Kind
    text: Traced


LINE = regex.compile(r"^ *+(?:>(?= *[^\d= ]|$| [^=]) *+)*+(?P<content>.*)$", regex.MULTILINE)
FENCE = regex.compile(r"(?:```++|~~~++)[^`]*$")
RULE = regex.compile(r"(?:[-*_=~#] *+){3,}+$")
UNDERLINE = regex.compile(r"(?:---++|===++)$")
HEADING = regex.compile(r"#{1,6} ++")
BULLET = regex.compile(r"(?:[-*+–] ++|[•◦▪‣●■・] *+)(?:\[[ xX]\] ++)?")
NUMBERED = regex.compile(r"(?P<number>\d{1,3})[.)] +\S")
UNSPOKEN_LINE = regex.compile(r"[|: -]*+$(?<=\|.*)|\[[^\]^]++\]: +<?https?://\S++(?: +\".*\")?$")
CELLS: tuple[Rewrite, ...] = (
    (regex.compile(r"^[| ]+|(?<![| ])[| ]++$"), ""),
    (regex.compile(r"(?<! ) *+(?<!\\)\|[| ]*+"), ", "),
)
# How plain-text books open their chapters.
DIVISIONS = (
    "chapter|part|book|act|cap[ií]tulo|parte|chapitre|partie|livre|capitolo|kapitel|teil|глава"
    "|अध्याय"
)
NUMBER_WORDS = (
    r"one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[- ]\w+)?|the \w+(?:st|nd|rd|th)|premier"
)
CHAPTER = regex.compile(
    rf"(?=\p{{Lu}}|\p{{Lo}})(?:(?i:{DIVISIONS}) (?:\d+|[IVXLC]+|(?i:{NUMBER_WORDS}))"
    r"|(?i:prologue|epilogue|preface|foreword|afterword|introduction))"
    r"(?:[.:]?$|(?:[.:]| ?[—–-]) ?\p{Lu}.*[^,]$| \p{Lu}[^.]*$)"
    r"|第[\d一二三四五六七八九十百千零]+[章回話](?: .*)?$"
)
MAX_TITLE_CHARS = 100
SHORT_LINE_CHARS, NARROWEST_WRAP_CHARS = 40, 24
UNSPACED_SCRIPT = f"[{UNSPACED}。、，！？]"
UNWRAPPING: tuple[Rewrite, ...] = (
    (regex.compile(rf"(?<={UNSPACED_SCRIPT})\n(?={UNSPACED_SCRIPT})|(?<=\p{{L}}-)\n(?=\w)"), ""),
    (regex.compile(r"\\?\n"), " "),
)
PLAIN_PARAGRAPH = regex.compile(r"\S.*+(?:\n *+\S.*+)*+")


def plain_blocks(text: Traced) -> Iterator[Block]:
    """Paragraphs alone, with every mark left in them."""
    for paragraph in PLAIN_PARAGRAPH.finditer(text.text):
        yield Block(Kind.PARAGRAPH, text[slice(*paragraph.span())])


def blocks(text: Traced) -> Iterator[Block]:
    lines: list[Traced] = []  # Of the paragraph or item so far, each with its line feed.
    kind, in_code = Kind.PARAGRAPH, False
    for found in LINE.finditer(text.text):
        start, end = found.span("content")
        content = found["content"].rstrip()
        line = Traced.join([text[start : start + len(content)], text[end : end + 1]])
        opened: Block | None = None
        whole: Block | None = None
        if FENCE.match(content):
            in_code = not in_code
        elif not content or UNSPOKEN_LINE.match(content):
            pass
        elif RULE.match(content):
            if len(lines) == 1 and kind is Kind.PARAGRAPH and UNDERLINE.match(content):
                kind = Kind.HEADING
            else:
                whole = Block(Kind.RULE, line[:0])
        elif in_code:
            whole = Block(Kind.ITEM, line)
        elif marker := HEADING.match(content):
            whole = Block(Kind.HEADING, _without_closing_hashes(line[marker.end() :].strip()))
        elif content.startswith("|"):
            whole = Block(Kind.ITEM, line.strip().rewrite(CELLS))
        elif not lines and len(content) <= MAX_TITLE_CHARS and CHAPTER.match(content):
            whole = Block(Kind.HEADING, line)
        elif marker := BULLET.match(content):
            opened = Block(Kind.ITEM, line[marker.end() :])
        elif _opens_numbered_item(content, lines, kind):
            opened = Block(Kind.ITEM, line)
        else:
            lines.append(line)
            continue
        yield from _joined(lines, kind)
        lines, kind = ([opened.text], opened.kind) if opened else ([], Kind.PARAGRAPH)
        if whole:
            yield whole
    yield from _joined(lines, kind)


def _without_closing_hashes(title: Traced) -> Traced:
    bare = title.text.rstrip("#")
    return title[: len(bare)] if bare.endswith(" ") else title


def _opens_numbered_item(content: str, lines: list[Traced], kind: Kind) -> bool:
    """Wrapping can also leave the number that ends a sentence at the start of a line."""
    numbered = NUMBERED.match(content)
    if numbered and lines and kind is Kind.PARAGRAPH:
        return numbered["number"] == "1" or lines[-1].text.endswith((":\n", ".\n"))
    return bool(numbered)


def _joined(lines: list[Traced], kind: Kind) -> Iterator[Block]:
    start, width = 0, max([NARROWEST_WRAP_CHARS, *(len(line) - 1 for line in lines)])
    if not any(line.text[:1].islower() for line in lines[1:]):
        for end, (line, following) in enumerate(pairwise(lines), start=1):
            if _is_broken_on_purpose(line.text.rstrip(), following.text, width):
                yield Block(Kind.ITEM, Traced.join(lines[start:end]).rewrite(UNWRAPPING))
                start = end
    if lines:
        yield Block(kind, Traced.join(lines[start:]).rewrite(UNWRAPPING))


def _is_broken_on_purpose(line: str, following: str, width: int) -> bool:
    """A title above its text, an address, or a list without bullets."""
    next_word = following.lstrip("*_").partition(" ")[0].rstrip()
    had_room = len(line) < SHORT_LINE_CHARS and len(line) + 1 + len(next_word) < width
    is_unpunctuated = line.rstrip("*_")[-1:].isalnum()
    return had_room and is_unpunctuated and (next_word[:1].isupper() or next_word[:1].isdigit())
