"""The short filter of torchaudio's resampler, which some encoders expect on their input."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

ZERO_CROSSINGS, CUTOFF_SHARE = 6, 0.99


def sinc_resample(samples: Tensor, rate: int, new_rate: int) -> Tensor:
    """Every `period` samples give `phases` new ones, each by its own Hann-windowed sinc."""
    period, phases = (count // math.gcd(rate, new_rate) for count in (rate, new_rate))
    crossings_per_sample = CUTOFF_SHARE * min(1, new_rate / rate)
    margin = math.ceil(ZERO_CROSSINGS / crossings_per_sample)
    taps = torch.arange(-margin, margin + period, dtype=torch.float64)
    centres = torch.arange(phases, dtype=torch.float64) * period / phases
    crossings = (taps[:, None] - centres) * crossings_per_sample
    window = (crossings / ZERO_CROSSINGS).clamp(-1, 1).mul(math.pi / 2).cos().square()
    filters = (crossings.sinc() * window * crossings_per_sample).float()
    rows = F.pad(samples, (margin, margin + period)).unfold(0, len(taps), period)
    return (rows @ filters).flatten()[: math.ceil(len(samples) * phases / period)]
