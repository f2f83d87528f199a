"""Log-mel spectrograms."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

# Slaney's scale is linear up to 1 kHz, which is 15 mels, and then gains 27 mels in a factor of 6.4.
KNEE_HZ, KNEE_MELS = 1000, 15
LOG_STEP = math.log(6.4) / 27
POWER_FLOOR, MEL_FLOOR = 1e-9, 1e-5


def log_mel(samples: Tensor, rate: int, window: int, hop: int, bands: int) -> Tensor:
    """Magnitudes up to half the rate, shaped (bands, frames), with a frame for each whole hop."""
    margin = (window - hop) // 2
    padded = F.pad(samples[None], (margin, margin), mode="reflect")[0]
    spectrum = torch.stft(
        padded, window, hop, window=torch.hann_window(window), center=False, return_complex=True
    )
    magnitudes = (spectrum.abs().square() + POWER_FLOOR).sqrt()
    return (_filters(rate, window, bands) @ magnitudes).clamp(min=MEL_FLOOR).log()


def _filters(rate: int, window: int, bands: int) -> Tensor:
    """Triangles of equal area."""
    top = KNEE_MELS + math.log(rate / 2 / KNEE_HZ) / LOG_STEP
    mels = torch.linspace(0, top, bands + 2, dtype=torch.float64)[:, None]
    edges = KNEE_HZ * torch.where(
        mels < KNEE_MELS, mels / KNEE_MELS, (LOG_STEP * (mels - KNEE_MELS)).exp()
    )
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = torch.linspace(0, rate / 2, window // 2 + 1, dtype=torch.float64)
    heights = torch.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))
    return (heights.clamp(min=0) * 2 / (high - low)).float()
