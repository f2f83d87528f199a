"""When each word of the user's own text is said."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import regex

from voicebox.text.chunks import Chunk
from voicebox.text.sentences import Boundary
from voicebox.text.traced import Traced
from voicebox.utterance import WordTime

CORE = regex.compile(r"[\p{L}\p{N}](?:.*[\p{L}\p{N}\p{M}])?")
OPENING_MARKS = regex.compile(r"(?r)(?:(?<!\S)[^\w\s]{1,4}|[「『（《])$")


@dataclass(frozen=True)
class Timing:
    text: str
    char_start: int
    char_end: int
    start: float
    end: float
    # As a subtitle shows it, with the marks and space up to the next. A line feed ends a cue.
    caption: str

    def public(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "caption"}


def locate(source: str, chunk: Chunk, words: Sequence[WordTime]) -> list[Timing]:
    """Spoken words that came from one written word, such as "$5.50", share one timing."""
    placed: list[WordTime] = []
    for word in words:
        if core := CORE.search(chunk.spoken.text, word.char_start, word.char_end):
            first, last = chunk.spoken.origin(*core.span())
            if placed and first < placed[-1].char_end:
                placed[-1] = placed[-1]._replace(char_end=last, end=word.end)
            else:
                placed.append(WordTime(first, last, word.start, word.end))
    starts = [_caption_start(chunk.written, word.char_start) for word in placed[1:]]
    captions = [chunk.written.text[a:b] for a, b in pairwise([0, *starts, None])]
    if chunk.boundary is Boundary.SENTENCE:
        captions[-1] += "\n"
    return [
        Timing(source[first:last], first, last, round(start, 3), round(end, 3), caption)
        for (first, last, start, end), caption in zip(placed, captions, strict=False)
    ]


def encode_timings(timings: Iterable[Timing]) -> bytes:
    """JSON Lines."""
    return "".join(f"{json.dumps(vars(timing))}\n" for timing in timings).encode()


def read_timings(path: Path) -> Iterator[Timing]:
    with path.open("rb") as file:
        yield from (Timing(**json.loads(line)) for line in file)


def _caption_start(written: Traced, source_offset: int) -> int:
    index = written.index_of(source_offset)
    marks = OPENING_MARKS.search(written.text, 0, index)
    return marks.start() if marks else index
