"""Counts the words in which a transcript differs from a text."""

import re
import unicodedata
from collections.abc import Sequence

from gate import RowFailure

# Whisper slips too, most of all in spelling. A lost or invented clause is well past this.
MAX_WRONG_LETTERS = 0.2

# Scripts without spaces are compared by the character.
UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def words(text: str) -> list[str]:
    return WORD.findall(re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold()))


def word_errors(text: str, heard: str) -> int:
    return edit_distance(words(text), words(heard))


def check_words(text: str, heard: str) -> None:
    said = "".join(words(text))
    if edit_distance(said, "".join(words(heard))) > MAX_WRONG_LETTERS * len(said):
        raise RowFailure(f"It should have said {text!r}, and Whisper heard {heard!r}")


def edit_distance(said: Sequence[str], heard: Sequence[str]) -> int:
    costs = list(range(len(heard) + 1))
    for word in said:
        above, costs = costs, [costs[0] + 1]
        for index, other in enumerate(heard):
            costs.append(min(above[index] + (word != other), above[index + 1] + 1, costs[-1] + 1))
    return costs[-1]
