"""Whether a refined transcript still says what was dictated."""

from difflib import SequenceMatcher

import regex

from voicebox.library.preferences import Flags

# A script without spaces is compared letter by letter.
WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[[\p{L}\p{N}\p{M}]--\p{Han}]+", regex.V1
)
FILLERS = regex.compile(
    r"\b(u+[hm]+|e+r*[hm]*|a+h+m?|h?m+|euh|ähm?|like|so|well|okay|basically|literally|actually"
    r"|you know|i mean|sort of|kind of|[嗯呃啊]|え[ ーっと]*)\b"
)
MARKS = regex.compile(r"\b(dot|slash|dash|hyphen|underscore|colon)\b")
CUE = r"(no|wait|actually|sorry|scratch that|or rather|i mean|make that)\b"
# What is dropped must start before the cue. From the cue on, it would be the correction itself.
RETRACTION = regex.compile(rf"^(?!{CUE}).* {CUE}")
# A word may be respelt or written in figures, but a sentence may not be reworded.
MOST_RESPELT_WORDS, LEAST_LIKENESS = 4, 0.7


def is_faithful(heard: str, written: str, flags: Flags) -> bool:
    before, after = (WORD.findall(text.casefold()) for text in (heard, written))
    for kind, start, end, first, last in SequenceMatcher(None, before, after, False).get_opcodes():
        old, new, size = before[start:end], after[first:last], end - start
        is_stammer = not new and old in (before[end : end + size], before[start - size : start])
        if not (kind == "equal" or is_stammer or _is_allowed(" ".join(old), " ".join(new), flags)):
            return False
    return bool(after) or not before


def _is_allowed(old: str, new: str, flags: Flags) -> bool:
    if flags.self_correction and RETRACTION.search(old):
        return len(new.split()) <= 1
    old = FILLERS.sub("", old) if flags.smart_cleanup else old
    old = MARKS.sub("", old) if flags.preserve_technical else old
    said, spelt = "".join(old.split()), "".join(new.split())
    if not (said and spelt):
        return said == spelt
    is_figure = spelt[0].isdigit() and not any(map(str.isdigit, said))
    is_alike = not any(map(str.isdigit, said)) and (
        SequenceMatcher(None, said, spelt).ratio() >= LEAST_LIKENESS
    )
    return said == spelt or (len(old.split()) <= MOST_RESPELT_WORDS and (is_figure or is_alike))
