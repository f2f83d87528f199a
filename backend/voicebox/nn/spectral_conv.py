"""A convolution as a few matrix products between transformed blocks of signal and kernel."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from voicebox.nn.conv import Convolution
from voicebox.nn.tiled_conv import ROW_STEP, TiledConv

# By taps. Longer blocks save products and spend them on the transforms.
FOURIER_BLOCK_LENGTHS = {7: 24, 11: 32}
# With infinity. More points, or these in bfloat16, would lose too many digits.
WINOGRAD_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)


class Factors(NamedTuple):
    """Real matrices such that `output @ ((signal @ block) * (weight @ kernel))` correlates."""

    signal: Tensor
    weight: Tensor
    output: Tensor


def fourier_factors(taps: int) -> Factors:
    """About two products for each output, in place of 7 or 11.

    The frequencies are the odd multiples of half a bin, so none is purely real and all are
    treated alike. Each complex product takes three real ones, by Gauss's identity.
    """
    length = FOURIER_BLOCK_LENGTHS[taps]
    frequencies = torch.arange(1, length, 2, dtype=torch.float64) * math.pi / length
    angles = frequencies[:, None] * torch.arange(length)
    cos, sin = angles.cos(), angles.sin()
    signal = torch.cat([cos + sin, cos, sin])
    weight = torch.cat([cos, cos + sin, sin - cos])[:, :taps]
    output = torch.cat([cos + sin, -sin, cos])[:, : length - taps + 1].T * 2 / length
    return Factors(signal, weight, output)


def winograd_factors(taps: int) -> Factors:
    """Polynomials multiplied by their values at a few points: for three taps, 4/3 of a product."""
    points = torch.tensor(WINOGRAD_POINTS, dtype=torch.float64)
    length = len(points) + 1

    def values(terms: int) -> Tensor:
        return torch.cat([points[:, None] ** torch.arange(terms), torch.eye(terms)[-1:]])

    return Factors(values(length).inverse().T, values(taps), values(length - taps + 1).T)


class SpectralConv(TiledConv):
    """Overlap-save: each block of input gives a shorter hop of output.

    A kernel's spectrum is several times its size. One over `kept_bytes` is made for each tile.
    """

    def __init__(
        self, conv: Convolution, factors: Factors, dtype: torch.dtype, kept_bytes: float
    ) -> None:
        blocks_per_phase = math.ceil(ROW_STEP / conv.dilation)
        super().__init__(conv, blocks_per_phase * len(factors.output) * conv.dilation)
        self.precision = dtype
        self.signal_basis = factors.signal.to(dtype).contiguous()
        self.output_basis = factors.output.to(dtype).contiguous()
        self.weight_basis = factors.weight.float()
        taps = conv.weight.detach().permute(1, 2, 0).contiguous()
        size = len(self.weight_basis) * self.inputs * self.outputs * dtype.itemsize
        self.is_transformed = size <= kept_bytes
        self.kernel = self._spectrum_of(taps).contiguous() if self.is_transformed else taps

    def convolve(self, tile: Tensor, out: Tensor) -> None:
        block_length, hop = self.signal_basis.shape[1], len(self.output_basis)
        # A dilated convolution is a plain one on each of `dilation` interleaved phases.
        blocks = tile.view(-1, self.dilation, self.inputs).unfold(0, block_length, hop).mT
        blocks = blocks.to(self.precision, memory_format=torch.contiguous_format).flatten(0, 1)
        spectra = torch.bmm(self.signal_basis.expand(len(blocks), -1, -1), blocks)
        kernel = self.kernel if self.is_transformed else self._spectrum_of(self.kernel)
        products = torch.bmm(spectra.transpose(0, 1), kernel).transpose(0, 1)
        hops = torch.bmm(self.output_basis.expand(len(blocks), -1, -1), products)
        by_phase = out.view(-1, hop, self.dilation, self.outputs).transpose(1, 2)
        by_phase.copy_(hops.view(by_phase.shape))

    def _spectrum_of(self, taps: Tensor) -> Tensor:
        by_input = torch.bmm(self.weight_basis.expand(self.inputs, -1, -1), taps)
        return by_input.to(self.precision).transpose(0, 1)
