"""Short Fourier transforms written as matrices, which beat an FFT at these lengths."""

import math

import torch
from torch import Tensor

from voicebox.nn.conv import overlap_add


def fourier_factors(block_length: int, taps: int) -> tuple[Tensor, Tensor, Tensor]:
    """Real matrices S, W, O such that `O @ ((S @ block) * (W @ kernel))` correlates the two.

    The frequencies are the odd multiples of half a bin, so none is purely real and all are
    treated alike. Each complex product takes three real ones, by Gauss's identity.
    """
    frequencies = torch.arange(1, block_length, 2, dtype=torch.float64) * math.pi / block_length
    angles = frequencies[:, None] * torch.arange(block_length)
    cos, sin = angles.cos(), angles.sin()
    signal = torch.cat([cos + sin, cos, sin])
    weight = torch.cat([cos, cos + sin, sin - cos])[:, :taps]
    output = torch.cat([cos + sin, -sin, cos])[:, : block_length - taps + 1].T * 2 / block_length
    return signal.float(), weight.float(), output.float().contiguous()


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
