"""The English pronunciations that Kokoro was trained on, from misaki's package."""

import json
from importlib.resources import files
from typing import Literal

import regex

# Phonemes, or for a word that varies, phonemes by part of speech with one under "DEFAULT".
Entry = str | dict[str, str | None]
# The article is a capital only where a sentence opens, or in a title before a longer word.
LETTER_A = regex.compile(
    r"\bA(?![\w'])(?:(?! [\"'(]?[\w$])|(?= [A-Z](?:'s)?(?![\w'-]))|(?<=\b[A-Z] A)"
    r"|(?<=[\w,] A)(?= \p{Ll})|(?<=\w-A))"
)


def read_lexicon(region: Literal["us", "gb"], grade: Literal["gold", "silver"]) -> dict[str, Entry]:
    """The gold entries were reviewed; the silver ones were generated."""
    path = files("misaki") / "data" / f"{region}_{grade}.json"
    entries: dict[str, Entry] = json.loads(path.read_bytes())
    return entries
