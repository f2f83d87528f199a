"""Sums up the clips of one setting, and says whether another's really differ."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy.stats import fisher_exact, wilcoxon

SIGNIFICANCE = 0.05
FAILED_ABOVE = 0.5
FAILURE_THRESHOLD = 0.02


@dataclass(frozen=True)
class Clip:
    voice: str
    text: str
    seed: int
    errors: float  # As a share of its words.
    similarity: float
    naturalness: float
    loudness: float
    pitch: float

    @property
    def failed(self) -> bool:
        return self.errors > FAILED_ABOVE


@dataclass(frozen=True)
class Measure:
    title: str
    read: Callable[[Clip], float]
    threshold: float
    # From a change to how much worse it is.
    harm: Callable[[float], float]


MEASURES = (
    Measure("Word errors, %", lambda clip: 100 * clip.errors, 1, lambda change: change),
    Measure("Speaker similarity", lambda clip: clip.similarity, 0.01, lambda change: -change),
    Measure("Predicted MOS", lambda clip: clip.naturalness, 0.1, lambda change: -change),
    Measure("Loudness, LUFS", lambda clip: clip.loudness, 0.5, abs),
    Measure("Pitch, semitones over 100 Hz", lambda clip: clip.pitch, 0.25, abs),
)


@dataclass(frozen=True)
class Difference:
    title: str
    change: float
    threshold: float
    harm: float
    chance: float

    @property
    def fails(self) -> bool:
        return self.harm > self.threshold and self.chance < SIGNIFICANCE


def summary(clips: Sequence[Clip]) -> dict[str, float]:
    """A failed clip is counted, and is in no mean: one would outweigh a hundred small slips."""
    sound = [clip for clip in clips if not clip.failed]
    means = {measure.title: fmean(map(measure.read, sound)) for measure in MEASURES if sound}
    return {"Clips": len(clips), "Failed clips": len(clips) - len(sound), **means}


def differences(baseline: Sequence[Clip], other: Sequence[Clip]) -> list[Difference]:
    """The two have their clips in the same order."""
    pairs = [(a, b) for a, b in zip(baseline, other, strict=True) if not (a.failed or b.failed)]
    return [_failures(baseline, other), *(_paired(each, pairs) for each in MEASURES if pairs)]


def _failures(baseline: Sequence[Clip], other: Sequence[Clip]) -> Difference:
    counts = [sum(clip.failed for clip in clips) for clips in (baseline, other)]
    chance = fisher_exact([[count, len(baseline) - count] for count in counts]).pvalue
    change = (counts[1] - counts[0]) / len(baseline)
    return Difference("Failed clips, share", change, FAILURE_THRESHOLD, change, chance)


def _paired(measure: Measure, pairs: Sequence[tuple[Clip, Clip]]) -> Difference:
    # The seeds of one text in one voice are nearly copies, so together they are one observation.
    by_reading = defaultdict(list)
    for before, after in pairs:
        by_reading[before.voice, before.text].append(measure.read(after) - measure.read(before))
    changes = list(map(fmean, by_reading.values()))
    change, chance = fmean(changes), wilcoxon(changes).pvalue if any(changes) else 1
    return Difference(measure.title, change, measure.threshold, measure.harm(change), chance)
