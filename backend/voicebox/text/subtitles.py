"""SubRip and WebVTT."""

import html
import textwrap
from collections.abc import Iterable, Iterator

import regex

from voicebox.text.sentences import CLAUSE_END, SENTENCE_END
from voicebox.text.timings import Timing

MEDIA_TYPES = {"srt": "application/x-subrip; charset=utf-8", "vtt": "text/vtt"}
# Broadcasters' usual limits: two lines, and seven seconds.
LINE_CHARS, CUE_LINES, CUE_SECONDS = 42, 2, 7


def subtitles(timings: Iterable[Timing], kind: str) -> Iterator[str]:
    if kind == "vtt":
        yield "WEBVTT\n\n"
    for number, cue in enumerate(_cues(timings), start=1):
        lines = _lines(_caption(cue))
        span = f"{_clock(cue[0].start)} --> {_clock(cue[-1].end)}"
        if kind == "vtt":
            yield "\n".join([span, *(html.escape(line, quote=False) for line in lines), "\n"])
        else:
            # SubRip has no escapes, and an arrow in the text would be read as the next cue.
            text = (line.replace("-->", "→") for line in lines)
            yield "\n".join([str(number), span.replace(".", ","), *text, "\n"])


def _cues(timings: Iterable[Timing]) -> Iterator[list[Timing]]:
    cue: list[Timing] = []
    for timing in timings:
        if cue and timing.caption.strip() and _is_complete(cue, timing):
            yield cue
            cue = []
        cue.append(timing)
    if cue:
        yield cue


def _is_complete(cue: list[Timing], following: Timing) -> bool:
    text = _caption(cue)

    def ends_with(boundary: regex.Pattern[str]) -> bool:
        return any(end.end() == len(text) for end in boundary.finditer(text + following.caption))

    return (
        text.endswith("\n")
        or ends_with(SENTENCE_END)
        or (len(text) > LINE_CHARS and ends_with(CLAUSE_END))
        or len(_lines(text + following.caption)) > CUE_LINES
        or following.end - cue[0].start > CUE_SECONDS
    )


def _lines(text: str) -> list[str]:
    return textwrap.wrap(text, LINE_CHARS, break_on_hyphens=False)


def _caption(cue: list[Timing]) -> str:
    return "".join(timing.caption for timing in cue)


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
