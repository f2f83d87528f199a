"""Compares two readings of a text by their mel spectra, as powers shaped (frames, BANDS)."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.kokoro.vocoder import SAMPLE_RATE, SAMPLES_PER_PITCH_VALUE
from voicebox.nn.mel import slaney_filters

BANDS, WINDOW, HOP = 80, 1024, SAMPLES_PER_PITCH_VALUE
FLOOR = 1e-9
# Speech is within this share of the power of its louder frames.
QUIET = 10 ** (-30 / 10)
# Alignment looks no higher than 7 kHz.
ALIGNED_BANDS, CEPSTRA, SLOPE_WEIGHT = 68, 16, 2
# For each number of the recording's frames that one of ours may advance by.
STEP_COSTS = (1.0, 0.0, 0.5, 1.5, 3.0)
# A band that is this much weaker than in the stock voice was not recorded.
ABSENT = math.log(10 ** (-22 / 10))
TONE_COMPRESSION, TONE_SMOOTHING_BANDS, MAX_TONE = 0.3, 3, math.log(10 ** (18 / 10))


def _spectrum(samples: Tensor) -> Tensor:
    window = torch.hann_window(WINDOW)
    return torch.stft(samples, WINDOW, HOP, window=window, pad_mode="constant", return_complex=True)


class Mels:
    def __init__(self) -> None:
        self._filters = slaney_filters(SAMPLE_RATE, WINDOW, BANDS)

    def __call__(self, samples: Tensor) -> Tensor:
        """A frame for each of the model's pitch values."""
        powers = torch.view_as_real(_spectrum(F.pad(samples[HOP // 2 :], (0, HOP // 2 - 1))))
        return (self._filters @ powers.square().sum(dim=2)).T + FLOOR

    def equalise(self, samples: Tensor, tone: Tensor) -> Tensor:
        """`tone` is the log of a gain in power for each band."""
        weights = self._filters.T.clone()
        weights[0, 0] = weights[-1, -1] = 1  # No triangle reaches the two ends.
        gains = (weights @ tone / weights.sum(dim=1) / 2).exp()
        shaped = _spectrum(samples) * gains[:, None]
        return torch.istft(
            shaped, WINDOW, HOP, window=torch.hann_window(WINDOW), length=len(samples)
        )


def is_loud(mels: Tensor) -> Tensor:
    # The weak high sounds count for more.
    powers = mels @ torch.linspace(1, 10, BANDS).square()
    return powers > QUIET * powers.quantile(0.9)


def align(ours: Tensor, theirs: Tensor) -> tuple[Tensor, float]:
    """For each of our frames the one of theirs with the same sound, and how far apart they are.

    The two pause in different places, so only loud frames are matched, and each of our quiet ones
    goes with the loud one before it.
    """
    our_loud, their_loud = is_loud(ours), is_loud(theirs)
    distances = torch.cdist(_shapes(ours)[our_loud], _shapes(theirs)[their_loud]).numpy()
    path = _cheapest_path(distances)
    matched = their_loud.nonzero()[:, 0][path]
    distance = float(distances[np.arange(len(path)), path].mean())
    return matched[(our_loud.cumsum(0) - 1).clamp(min=0)], distance


def _shapes(mels: Tensor) -> Tensor:
    """Cepstra and their slopes, without what is the same throughout: voice and microphone."""
    loud = is_loud(mels)
    low = mels[:, :ALIGNED_BANDS]
    logs = (low + 1e-4 * low[loud].mean(dim=0)).log()
    angles = torch.outer(torch.arange(ALIGNED_BANDS) + 0.5, torch.arange(CEPSTRA))
    cepstra = logs @ (angles * math.pi / ALIGNED_BANDS).cos()
    cepstra = (cepstra - cepstra[loud].mean(dim=0)) / (cepstra[loud].std(dim=0) + FLOOR).sqrt()
    cepstra /= cepstra[loud].std() + FLOOR
    return torch.cat([cepstra, SLOPE_WEIGHT * torch.gradient(cepstra, dim=0)[0]], dim=1)


def _cheapest_path(distances: np.ndarray) -> list[int]:
    """A column for each row, never going back. Columns left over at either end cost a little."""
    rows, columns = distances.shape
    skipped = np.arange(columns) * STEP_COSTS[-1]
    totals, steps = distances[0] + skipped, np.zeros((rows, columns), np.int8)
    arrivals = np.full((len(STEP_COSTS), columns), np.inf)
    for row in range(1, rows):
        for step, cost in enumerate(STEP_COSTS[:columns]):
            arrivals[step, step:] = totals[: columns - step] + cost
        steps[row] = arrivals.argmin(axis=0)
        totals = arrivals.min(axis=0) + distances[row]
    path = [int((totals + skipped[::-1]).argmin())]
    for row in range(rows - 1, 0, -1):
        path.append(path[-1] - int(steps[row, path[-1]]))
    return path[::-1]


def tone_between(ours: Tensor, theirs: Tensor, bands: int) -> Tensor:
    """The smooth gains that take ours to theirs, frame for frame. Above `bands` they stay level."""
    levels = [(mels[:, :bands] ** TONE_COMPRESSION).mean(dim=0).log() for mels in (ours, theirs)]
    gaps = (levels[1] - levels[0]) / TONE_COMPRESSION
    distances = torch.arange(BANDS).clamp(max=bands - 1)[:, None] - torch.arange(bands)
    nearness = (-(distances / TONE_SMOOTHING_BANDS).square() / 2).softmax(dim=1)
    return nearness @ gaps.clamp(gaps.median() - MAX_TONE, gaps.median() + MAX_TONE)


def recorded_bands(ours: Tensor, theirs: Tensor) -> int:
    """How many lie safely under the cut of a telephone, a codec or a low sample rate."""
    gaps = (theirs.mean(dim=0) / ours.mean(dim=0)).log()
    low, high = gaps.chunk(2)
    absent = (high < low.median() + ABSENT).nonzero()
    return len(low) + int(absent.min()) - 2 if len(absent) else BANDS
