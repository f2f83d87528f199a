"""A text's words with their sounds, and the line of symbols that Kokoro reads."""

from dataclasses import dataclass

import regex

MARKS = str.maketrans("。．、，！？：；（）「」『』«»《》【】[]।–", "..,,!?:;()“”“”“”“”()().—")
TYPED_MARKS = ((r"\.{3,}", "…"), (r"--+| - ", "—"), (r"[^\s;:,.!?—…\"'‘’()“”]", " "))
STRAIGHT_QUOTE = regex.compile(r"(?P<opening>(?<=[\s(—])[\"'‘](?!\s))|[\"'‘’]")
# A long row of marks is nothing that the model has heard.
MAX_MARKS = 4


@dataclass(frozen=True)
class Word:
    """`start` and `end` index a text; in a `Line` they index its symbols."""

    start: int
    end: int
    sounds: str


@dataclass(frozen=True)
class Line:
    symbols: str
    words: list[tuple[Word, Word]]  # Each word in the text, and in the symbols.


def line_of(text: str, words: list[Word], alphabet: frozenset[str]) -> Line:
    """Kokoro phrases by the punctuation between words."""
    symbols, placed, done = "", [], 0
    for word in words:
        if sounds := "".join(filter(alphabet.__contains__, word.sounds)).strip():
            gap = text[done : word.start]
            symbols += _marks(gap) if symbols else _marks(f" {gap}").lstrip()
            placed.append((word, Word(len(symbols), len(symbols) + len(sounds), sounds)))
            symbols, done = symbols + sounds, word.end
    return Line(symbols + _marks(f"{text[done:]} ").rstrip(), placed)


def _marks(gap: str) -> str:
    marks = gap.translate(MARKS)
    for pattern, replacement in TYPED_MARKS:
        marks = regex.sub(pattern, replacement, marks)
    marks = STRAIGHT_QUOTE.sub(lambda quote: "“" if quote["opening"] else "”", marks)
    marks = regex.sub(r"(?<=[“(]) | (?=[”);:,.!?])", "", regex.sub(r"\s+", " ", marks))
    if len(marks) > MAX_MARKS:
        marks = marks[: MAX_MARKS - 1] + marks[-1]
    if " " in marks or marks == "—":
        return marks
    # Languages without spaces get one, after what closes and before what opens.
    closing = marks.rstrip("(“")
    return f"{closing} {marks[len(closing) :]}"
