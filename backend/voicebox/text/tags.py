"""Pause tags and sound tags."""

from collections.abc import Collection, Iterator

import regex

from voicebox.errors import InvalidInput
from voicebox.text.traced import Match, Traced

MAX_PAUSE_SECONDS = 600
MAX_TOTAL_PAUSE_SECONDS = 4 * 3600
DEFAULT_PAUSE_SECONDS = 0.75
PAUSE = regex.compile(
    r"(?i)\[pause(?:\s*+[:=](?P<length>[^\[\]]{0,30})|\s++(?P<length>[\d.][^\[\]]{0,30}))?\]"
    r"|<break(?:\s++\w+\s*+=\s*+[\"'“”]?(?P<length>[\w., -]{0,30}?)[\"'“”]?)*\s*+/?>(?:</break>)?"
)
LENGTH = regex.compile(r"(?P<amount>\d+(?:[.,]\d*)?|\.\d+) ?(?P<unit>ms|s|secs?|seconds?)?")
STRENGTH_SECONDS = {
    "none": 0, "x-weak": 0.1, "weak": 0.25, "medium": 0.5, "strong": 0.75, "x-strong": 1.25,
}  # fmt: skip

SOUNDS = (
    "laugh", "chuckle", "gasp", "cough", "sigh", "groan", "sniff", "shush", "clear throat",
    "giggle", "yawn", "whisper", "sob", "sneeze",
)  # fmt: skip
MANNERS = (
    "advertisement", "angry", "crying", "dramatic", "fear", "happy", "narration", "sarcastic",
    "surprised", "whispering",
)  # fmt: skip
TAG_SPELLINGS = {
    **{f"{sound}{ending}": sound for sound in SOUNDS for ending in ("", "s", "ing")},
    **{manner: manner for manner in MANNERS},
    "laughter": "laugh",
    "clears throat": "clear throat",
}
BRACKETED = regex.compile(r"\[([a-zA-Z ]{1,20})\]")


def check_pauses(source: str) -> None:
    if sum(map(_seconds, PAUSE.finditer(source))) > MAX_TOTAL_PAUSE_SECONDS:
        raise InvalidInput(f"The pauses add up to over {MAX_TOTAL_PAUSE_SECONDS // 3600} hours")


def between_pauses(text: Traced) -> Iterator[tuple[Traced, float | None]]:
    """Each stretch of text, with the seconds of the pause tag that ends it."""
    start = 0
    for tag in PAUSE.finditer(text.text):
        yield text[start : tag.start()], _seconds(tag)
        start = tag.end()
    yield text[start:], None


def keep_sounds(text: Traced, known: Collection[str]) -> Traced:
    """Drops the sound tags that an engine would read out as words."""

    def settle(match: Match) -> str | None:
        if tag := TAG_SPELLINGS.get(match[1].lower()):
            return f"[{tag}]" if tag in known else " "
        return None

    return text.sub(BRACKETED, settle)


def _seconds(tag: Match) -> float:
    lengths = [length.strip().lower() for length in tag.captures("length")]
    if not lengths:
        return DEFAULT_PAUSE_SECONDS
    for length in filter(None, map(LENGTH.fullmatch, lengths)):
        seconds = float(length["amount"].replace(",", ".")) / (
            1000 if length["unit"] == "ms" else 1
        )
        if seconds > MAX_PAUSE_SECONDS:
            raise InvalidInput(f"{tag[0]} is too long: a pause lasts up to {MAX_PAUSE_SECONDS} s")
        return seconds
    if lengths[0] not in STRENGTH_SECONDS:
        raise InvalidInput(
            f"Cannot read the pause {tag[0][:80]}: give a length such as 1.5s or 500ms"
        )
    return STRENGTH_SECONDS[lengths[0]]
