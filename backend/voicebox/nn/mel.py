"""Mel spectrograms, shaped (bands, frames), in the forms that the models were trained on."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

# Slaney's scale is linear up to 1 kHz, which is 15 mels, and then gains 27 mels in a factor of 6.4.
KNEE_HZ, KNEE_MELS = 1000, 15
LOG_STEP = math.log(6.4) / 27
POWER_FLOOR, MEL_FLOOR = 1e-9, 1e-5
KALDI_WINDOW, KALDI_HOP, KALDI_FFT, KALDI_RATE = 400, 160, 512, 16_000
KALDI_EMPHASIS, KALDI_WINDOW_POWER, KALDI_LOWEST_HZ = 0.97, 0.85, 20
HTK_KNEE_HZ, HTK_FLOOR = 700, 1e-7


def log_mel(
    samples: Tensor, rate: int, window: int, hop: int, bands: int, top_hz: float | None = None
) -> Tensor:
    """Of magnitudes, with a frame for each whole hop."""
    margin = (window - hop) // 2
    padded = F.pad(samples[None], (margin, margin), mode="reflect")[0]
    power = power_spectrogram(padded, torch.hann_window(window), hop, centred=False)
    mels = slaney_filters(rate, window, bands, top_hz) @ (power + POWER_FLOOR).sqrt()
    return mels.clamp(min=MEL_FLOOR).log()


def power_spectrogram(samples: Tensor, window: Tensor, hop: int, centred: bool = True) -> Tensor:
    spectrum = torch.stft(
        samples, len(window), hop, window=window, center=centred, return_complex=True
    )
    return spectrum.abs().square()


def slaney_filters(rate: int, window: int, bands: int, top_hz: float | None = None) -> Tensor:
    """Triangles of equal area, by default up to half the rate."""
    top = KNEE_MELS + math.log((top_hz or rate / 2) / KNEE_HZ) / LOG_STEP
    mels = torch.linspace(0, top, bands + 2, dtype=torch.float64)
    edges = KNEE_HZ * torch.where(
        mels < KNEE_MELS, mels / KNEE_MELS, (LOG_STEP * (mels - KNEE_MELS)).exp()
    )
    heights = _triangles(edges, _bin_hertz(rate, window))
    return (heights * 2 / (edges[2:] - edges[:-2])[:, None]).float()


def htk_log_mel(samples: Tensor, rate: int, window: int, hop: int, bands: int) -> Tensor:
    """Of magnitudes, in centred frames, through triangles of equal height."""
    top = math.log1p(rate / 2 / HTK_KNEE_HZ)
    edges = HTK_KNEE_HZ * torch.linspace(0, top, bands + 2, dtype=torch.float64).expm1()
    magnitudes = power_spectrogram(samples, torch.hann_window(window), hop).sqrt()
    mels = _triangles(edges, _bin_hertz(rate, window)).float() @ magnitudes
    return mels.clamp(min=HTK_FLOOR).log()


def kaldi_log_mel(samples: Tensor, bands: int) -> Tensor:
    """Kaldi's filter bank with its defaults, at 16 kHz."""
    frames = samples.unfold(0, KALDI_WINDOW, KALDI_HOP)
    frames = frames - frames.mean(dim=1, keepdim=True)
    frames = frames - KALDI_EMPHASIS * torch.cat([frames[:, :1], frames[:, :-1]], dim=1)
    window = torch.hann_window(KALDI_WINDOW, periodic=False) ** KALDI_WINDOW_POWER
    power = torch.fft.rfft(frames * window, KALDI_FFT).abs().square()
    mels = (_bin_hertz(KALDI_RATE, KALDI_FFT) / HTK_KNEE_HZ).log1p()
    lowest = math.log1p(KALDI_LOWEST_HZ / HTK_KNEE_HZ)
    edges = torch.linspace(lowest, float(mels[-1]), bands + 2, dtype=torch.float64)
    return torch.mm(_triangles(edges, mels).float(), power.T).clamp(min=torch.finfo().eps).log()


def _bin_hertz(rate: int, window: int) -> Tensor:
    return torch.linspace(0, rate / 2, window // 2 + 1, dtype=torch.float64)


def _triangles(edges: Tensor, bins: Tensor) -> Tensor:
    low, middle, high = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    return torch.minimum((bins - low) / (middle - low), (high - bins) / (high - middle)).relu()
