"""Fits Kokoro to a speaker, by gradient descent on how its mels differ from the recordings'.

docs/cloning.md describes the method. Each generator yields whenever it may be interrupted.
"""

import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from voicebox.engines.kokoro.cloning.adjustments import Adjustments
from voicebox.engines.kokoro.cloning.lesson import Example, Lesson
from voicebox.engines.kokoro.cloning.likeness import Likeness
from voicebox.engines.kokoro.cloning.spectra import HOP, Mels
from voicebox.engines.kokoro.cloning.targets import Targets
from voicebox.engines.kokoro.network import Kokoro, Score
from voicebox.engines.kokoro.styled import STYLE_SIZE, Modulation, Style, moments, scale_and_shift
from voicebox.engines.kokoro.vocoder import SAMPLE_RATE

# More speech than this gets more steps, by the square root.
STEPS, USUAL_SECONDS = 200, 20
WARM_UP_STEPS, REALIGN_SHARE, PREPARATION_SHARE = 5, 0.3, 0.1
# In frames. Many short excerpts teach more than a few long ones in the same time; shorter still,
# they make the voice rough.
EXCERPT, CONTEXT, PIECE = 16, 3, 160
# The mel frames at each end of an excerpt, whose windows reach beyond it.
EDGE = 2
STYLE_ROW = 100


def fit(
    network: Kokoro, examples: Sequence[Example], styles: Tensor
) -> Generator[float, None, Likeness]:
    """`network` must pass gradients. It starts from `styles`, and yields the share that is done."""
    lesson = yield from Lesson.compose(network, examples, styles[:, STYLE_SIZE:])
    random = torch.Generator().manual_seed(0)
    style = styles[STYLE_ROW, :STYLE_SIZE]
    stock, statistics = yield from _stock_reading(network, lesson.score, style, random)
    targets, adjustments = Targets(lesson, stock), Adjustments(network, style, statistics)
    seconds = sum(len(example.mels) for example in examples) * HOP / SAMPLE_RATE
    steps, mels = round(STEPS * math.sqrt(max(seconds / USUAL_SECONDS, 1))), Mels()
    for step, start in zip(range(steps), _excerpts(targets.is_loud, random), strict=False):
        if step == round(REALIGN_SHARE * steps):
            targets.realign()
        samples = _perform_excerpt(network, targets.score, start, adjustments.timbre(), random)
        loss = targets.loss(mels(samples)[EDGE:-EDGE], 2 * start + EDGE)
        adjustments.descend(loss, min((step + 1) / WARM_UP_STEPS, 1 - step / steps))
        yield PREPARATION_SHARE + (1 - PREPARATION_SHARE) * step / steps
    scales, shifts = (part.detach() for part in adjustments.scales_and_shifts())
    return Likeness(styles, lesson.pace, lesson.pitch_map, scales, shifts, targets.recent_tone())


def _stock_reading(
    network: Kokoro, score: Score, style: Tensor, noise: torch.Generator
) -> Generator[float, None, tuple[Tensor, dict[Modulation, Tensor]]]:
    """Its mels, and the mean and variance at each norm."""
    seen, mels = defaultdict(list), []

    def noting(norm: Modulation, x: Tensor) -> tuple[Tensor, Tensor]:
        mean, variance = moments(x)
        seen[norm].append(torch.stack([mean, variance]))
        return scale_and_shift(mean, variance, *norm.gain_and_offset(style))

    length = len(score.phonemes)
    edges = torch.linspace(0, length, math.ceil(length / PIECE) + 1).round().long().tolist()
    for start, stop in pairwise(edges):
        mels.append(Mels()(network.perform(score.frames(start, stop), noting, noise)))
        yield PREPARATION_SHARE * stop / length
    return torch.cat(mels), {norm: torch.stack(each).mean(dim=0) for norm, each in seen.items()}


def _excerpts(is_loud: Tensor, random: torch.Generator) -> Iterator[int]:
    """Their first frames, without end. Each round covers the speech once, in a new order."""
    length = len(is_loud) // 2
    while True:
        offset = int(torch.randint(EXCERPT, (), generator=random))
        starts = torch.arange(-offset, length, EXCERPT - EDGE).clamp(max=length - EXCERPT).relu()
        speech = torch.stack([is_loud[2 * start :][: 2 * EXCERPT].sum() for start in starts])
        starts = starts[speech >= 0.4 * speech.max()]
        yield from starts[torch.randperm(len(starts), generator=random)].tolist()


def _perform_excerpt(
    network: Kokoro, score: Score, start: int, timbre: Style, noise: torch.Generator
) -> Tensor:
    """Only the decoder, which costs little, is given the frames around it."""
    first, pitch = max(start - CONTEXT, 0), score.frames(start, start + EXCERPT).pitch
    decoded = network.decoder(*score.frames(first, start + EXCERPT + CONTEXT), timbre)
    frames = decoded[2 * (start - first) :][: len(pitch)]
    samples: Tensor = network.vocoder(frames, pitch, timbre, noise)
    return samples
