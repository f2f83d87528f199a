"""The statistics of `dev.py quality`."""

from dataclasses import replace

import numpy as np
import pytest
from comparison import Clip, differences, summary

BASELINE = [
    Clip(
        voice, str(text), seed, errors=0.02, similarity=0.9, naturalness=4.5, loudness=-20, pitch=5
    )
    for voice in "abc"
    for text in range(12)
    for seed in range(2)
]


def failing(other, baseline=BASELINE):
    return [each.title for each in differences(baseline, other) if each.fails]


def shifted(field, changes, clips=BASELINE):
    pairs = zip(clips, np.resize(changes, len(clips)), strict=True)
    return [replace(clip, **{field: getattr(clip, field) + change}) for clip, change in pairs]


@pytest.mark.parametrize(
    ("field", "change", "title"),
    [
        ("errors", 0.02, "Word errors"),
        ("similarity", -0.02, "Speaker similarity"),
        ("naturalness", -0.2, "Predicted MOS"),
        ("loudness", 1, "Loudness"),
        ("pitch", -0.5, "Pitch"),
    ],
)
def test_a_difference_fails_only_if_it_is_both_large_and_significant(field, change, title):
    (failed,) = failing(shifted(field, change))
    assert failed.startswith(title)
    assert not failing(shifted(field, change / 4))
    assert not failing(shifted(field, [23 * change] * 2 + [0] * 34))


def test_the_same_or_better_passes():
    assert not failing(BASELINE) + failing(shifted("similarity", 0.05))


def test_seeds_do_not_count_as_evidence():
    clips = [replace(BASELINE[0], seed=seed) for seed in range(30)]
    assert not failing(shifted("pitch", 1, clips), clips)


def test_failed_clips_are_counted_apart():
    few, many = (shifted("errors", [0.9] * count + [0] * (72 - count)) for count in (2, 9))
    assert summary(many) == pytest.approx(summary(BASELINE) | {"Failed clips": 9})
    assert not failing(few) and failing(many) == ["Failed clips, share"]
    assert failing(shifted("errors", 0.9)) == ["Failed clips, share"]
