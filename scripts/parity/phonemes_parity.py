"""Kokoro's English phonemes beside misaki's, word by word, stress marks aside."""

import argparse
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import regex
from makers_phonemes import MakersEnglish

from voicebox.engines.kokoro.phonemes.readers import Reader, Readers
from voicebox.text.passages import Reading, passages

TARGET = 0.98
WORD = regex.compile(r"\p{L}+(?:['’-]\p{L}+)*")
NOT_A_SOUND = regex.compile(r"[ˈˌ\P{L}]")


def by_word(starts: list[int], pieces: Iterable[tuple[int, str]]) -> list[str]:
    words = [""] * len(starts)
    for offset, sounds in pieces:
        words[max(0, bisect_right(starts, offset) - 1)] += NOT_A_SOUND.sub("", sounds)
    return words


def ours(reader: Reader, paragraph: str) -> Iterable[tuple[int, str]]:
    """Through the front end, as the server reads it."""
    for passage in passages(paragraph, Reading("en")):
        for word in reader.read(passage.spoken.text):
            yield passage.spoken.origin(word.start, word.end)[0], word.sounds


def agreement(accent: str, paragraphs: list[str]) -> float:
    reader, makers = Readers().of(accent), MakersEnglish(british=accent == "b")
    total, differences = 0, Counter[tuple[str, str, str]]()
    for paragraph in paragraphs:
        words = list(WORD.finditer(paragraph))
        starts = [word.start() for word in words]
        if words:
            sides = (
                by_word(starts, ours(reader, paragraph)),
                by_word(starts, makers.words(paragraph)),
            )
            rows = zip((word[0] for word in words), *sides, strict=True)
            differences.update(row for row in rows if row[1] != row[2])
            total += len(words)
    for (word, our, their), count in differences.most_common(40):
        print(f"  {count} x {word}: ours {our}, misaki's {their}")
    share = 1 - differences.total() / total
    print(f"accent {accent}: {share:.2%} of {total} words agree (target {TARGET:.0%})")
    return share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="English prose")
    text = parser.parse_args().text.read_text("utf-8-sig")
    paragraphs = [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]
    return 0 if min(agreement(accent, paragraphs) for accent in "ab") >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
