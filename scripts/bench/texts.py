"""What is spoken, unless the command line names files."""

import argparse
from functools import partial
from pathlib import Path

SENTENCES = (
    "The ferry leaves at dawn.",
    "Please put the blue folder back on the top shelf.",
    "Nobody had told the baker that the road was closed.",
    "Could you read that last part again, a little more slowly?",
    "Rain drummed on the tin roof until the gutters overflowed.",
    "Turn left after the bridge, then follow the river for about a mile.",
    "The orchestra tuned in the dark while the audience found their seats.",
    "If the light stays red, unplug the charger and try another socket.",
)

PARAGRAPHS = (
    "The lighthouse keeper wrote in his log every evening, whether or not anything had happened. "
    "Most entries gave only the wind and the state of the lamp. But in the winter of the great "
    "storm he filled eleven pages, and his handwriting grew smaller as the paper ran out. When "
    "the supply boat came at last, he handed over the book and asked for two more.",
    "Bread needs very little: flour, water, salt and time. Of these, time is the one that people "
    "try hardest to leave out. A dough that rises overnight in a cool room tastes of wheat and "
    "keeps for a week, while one that is hurried beside the stove is stale by morning. Mix it "
    "after supper, go to bed, and let the yeast do the work.",
    "We reached the pass an hour before sunset. Below us the valley was already in shadow, and "
    "one by one the farms were lighting their windows. Our guide, who had said almost nothing all "
    "day, sat down on a rock, unwrapped a piece of cheese, and began to tell us who lived in each "
    "of them, whom they had married, and what they owed his brother.",
)


def add_texts(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--sentences", type=partial(_read, "\n", 20), help="a file; its first 20 lines")
    add("--paragraphs", type=partial(_read, "\n\n", 6), help="a file; its first 6 paragraphs")
    parser.set_defaults(sentences=SENTENCES, paragraphs=PARAGRAPHS)


def _read(separator: str, count: int, path: str) -> list[str]:
    parts = (" ".join(part.split()) for part in Path(path).read_text("utf-8-sig").split(separator))
    return [part for part in parts if part][:count]
