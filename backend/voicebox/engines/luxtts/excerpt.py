"""Shortens a recording and its transcript at the same word."""

from itertools import pairwise

import torch
from torch import Tensor

from voicebox.engines.luxtts.config import MEL_RATE
from voicebox.nn import wav2vec2

FRAME_SAMPLES = round(wav2vec2.FRAME_SECONDS * MEL_RATE)
# The best cut is late, in a long and quiet gap, and not after a little word, which runs into the
# next. In frames of gap: the worth of all the allowance, of each dB, and of a longer word.
LENGTH_WORTH, QUIET_WORTH, LONG_WORD_WORTH = 25, 0.3, 8
LITTLE_WORD_LETTERS = 4
SILENT_DB = -45
# A word has begun by this long before the recogniser marks its first letter.
ONSET_FRAMES = 2
# Silence in a recording would slow all that is said in its voice.
MAX_KEPT_GAP_FRAMES = 15


def excerpt(
    samples: Tensor, words: list[str], word_frames: list[tuple[int, int]], seconds: float
) -> tuple[Tensor, list[str]]:
    """Up to about `seconds` from the start, or the first word if that is longer."""
    limit = seconds * MEL_RATE / FRAME_SAMPLES
    levels = 10 * samples.unfold(0, FRAME_SAMPLES, FRAME_SAMPLES).square().mean(dim=1).log10()
    levels = (levels - levels.max()).clamp(min=SILENT_DB)
    said = [(index, first, last) for index, (first, last) in enumerate(word_frames) if last]
    cuts: list[tuple[float, int, int]] = []
    for (_, _, last), (count, following, _) in pairwise([*said, (len(words), len(levels), 0)]):
        if last < limit or not cuts:
            # A word sounds on after its last letter.
            start = min(last + 1, len(levels) - 1)
            between = levels[
                start : max(min(following - ONSET_FRAMES, last + MAX_KEPT_GAP_FRAMES), start + 1)
            ]
            gap = min(following - last, MAX_KEPT_GAP_FRAMES)
            merit = gap - QUIET_WORTH * float(between.min()) + LENGTH_WORTH * last / limit
            merit += LONG_WORD_WORTH * (len(words[count - 1]) > LITTLE_WORD_LETTERS)
            cuts.append((merit, start + int(between.argmin()), count))
    _, frame, count = max(cuts)
    kept = samples[: (frame + 1) * FRAME_SAMPLES].clone()
    kept[-FRAME_SAMPLES:] *= torch.linspace(1, 0, FRAME_SAMPLES)
    return kept, words[:count]
