"""Where a line of text can be cut."""

from collections.abc import Callable, Iterator
from enum import IntEnum

import regex

TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|vs|Sra|Mme|Sig"
# A full stop that follows no title, initial, list number or dotted abbreviation such as "e.g.".
FULL_STOP = rf"(?<!\b(?:{TITLES}|(?<!\b[A-Z] )[A-HJ-Z])|\.\p{{L}}|^\d{{1,3}})\."
CLOSERS = r"[\"'”’»)\]」』）]*+"
SENTENCE_END = regex.compile(
    rf"(?:{FULL_STOP}|[!?…]){CLOSERS}(?: »)? (?![\p{{Ll}}»])|[।؟]{CLOSERS} |[。！？]++{CLOSERS}"
)
CLAUSE_END = regex.compile(rf"[,;:.!?…)،]{CLOSERS} (?!»)|— ?| (?=\()|[，、；：]")
# Words that open a phrase, in the languages that Kokoro speaks with spaces.
CONJUNCTIONS = (
    "and|but|or|so|because|that|which|who|when|while|where|if|until|although|though|as|than"
    "|y|pero|que|porque|cuando|et|mais|qui|quand|e|ma|che|perché|mas|quando|और|लेकिन|कि"
)
PREPOSITIONS = (
    "to|in|on|at|by|for|from|with|without|into|about|after|before|through|under|over"
    "|en|con|para|por|dans|avec|pour|sur|per|com|em"
)
SHORTEST_CLAUSE_CHARS = 10
TAG = regex.compile(r"\[[^\[\]]{1,40}\]")
# Not a modifier letter alone: Japanese draws lines with its long-vowel mark.
SPEAKABLE = regex.compile(r"(?!\p{Lm})[\p{L}\p{N}]")
ENDS_IN_A_MARK = regex.compile(rf"[\p{{Terminal_Punctuation}}…]{CLOSERS}$")
CHARACTER_END = regex.compile(r"\X")


class Boundary(IntEnum):
    """From the worst place to stop to the best."""

    WORD = 0
    CLAUSE = 1
    SENTENCE = 2


# Best first, each with the shortest piece that it is worth. A piece ends where a match ends.
BOUNDARIES = (
    (Boundary.SENTENCE, SENTENCE_END, 1),
    (Boundary.CLAUSE, CLAUSE_END, SHORTEST_CLAUSE_CHARS),
    (Boundary.WORD, regex.compile(rf" (?=(?:{CONJUNCTIONS}) )"), 2 * SHORTEST_CLAUSE_CHARS),
    (Boundary.WORD, regex.compile(rf" (?=(?:{PREPOSITIONS}) )"), 2 * SHORTEST_CLAUSE_CHARS),
    (Boundary.WORD, regex.compile(r" |(?<=\p{Hiragana})(?=[\p{Han}\p{Katakana}])|[-/]"), 1),
)


def is_speakable(text: str) -> bool:
    return bool(SPEAKABLE.search(text))


def with_full_stop(text: str) -> str:
    text = text.strip()
    return text if ENDS_IN_A_MARK.search(text) else f"{text}."


def cut(line: str, limit: int) -> Iterator[str]:
    """Pieces as long as fit."""
    start = 0
    while start < len(line):
        end, _ = next_cut(line, start, limit)
        if piece := line[start:end].strip():
            yield piece
        start = end


def next_cut(
    line: str,
    start: int,
    limit: int,
    one_sentence: bool = False,
    is_welcome: Callable[[int], bool] = lambda end: True,
) -> tuple[int, Boundary]:
    """The end of the longest piece that fits: after a sentence, else a clause, else a word."""
    window = line[start : start + limit + 50]
    sentences = SENTENCE_END.finditer(window, 0, limit + 2) if one_sentence else ()
    if first := next((match for match in sentences if is_welcome(start + match.end())), None):
        limit = min(limit, len(window[: first.end()].rstrip()))
    if len(line) - start <= limit:
        return len(line), Boundary.SENTENCE
    in_tag = {i for tag in TAG.finditer(window) for i in range(tag.start() + 1, tag.end())}

    def fitting(pattern: regex.Pattern[str], shortest: int) -> list[int]:
        ends = (match.end() for match in pattern.finditer(window))
        return [
            start + end
            for end in ends
            if shortest <= end <= limit + (window[end - 1] == " ") and end not in in_tag
        ]

    for boundary, pattern, shortest in BOUNDARIES:
        if end := next(filter(is_welcome, reversed(fitting(pattern, shortest))), None):
            return end, boundary
    ends = fitting(BOUNDARIES[-1][1], 1) or fitting(CHARACTER_END, 1) or [start + limit]
    return ends[-1], Boundary.WORD
