"""An inverse STFT as one matrix product, which beats an FFT for very short frames."""

import torch
from torch import Tensor

from voicebox.nn.conv import overlap_add


def inverse_stft(magnitude: Tensor, phase: Tensor, hop: int) -> Tensor:
    """Samples from centred, Hann-windowed (frames, bins) spectra, as `torch.istft` gives."""
    bins = magnitude.shape[1]
    length = 2 * (bins - 1)
    window = torch.hann_window(length)
    units = torch.eye(bins, dtype=torch.complex64)
    basis = torch.fft.irfft(torch.cat([units, units * 1j])) * window
    frames = torch.cat([magnitude * phase.cos(), magnitude * phase.sin()], dim=1) @ basis
    envelope = overlap_add(window.square().expand_as(frames), hop)
    kept = slice(length // 2, -length // 2)
    return overlap_add(frames, hop)[kept] / envelope[kept]
