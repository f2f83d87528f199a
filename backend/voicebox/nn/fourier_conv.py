"""A convolution with many taps, as a few matrix products in the frequency domain."""

import math

import torch
from torch import Tensor

from voicebox.nn.conv import Convolution
from voicebox.nn.tiled_conv import ROW_STEP, TiledConv

# By taps. Longer blocks save products and spend them on the transforms.
BLOCK_LENGTHS = {7: 24, 11: 32}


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


class FourierConv(TiledConv):
    """Overlap-save convolution: about two products per weight column in place of 7 or 11."""

    def __init__(self, conv: Convolution, dtype: torch.dtype) -> None:
        taps = conv.weight.shape[2]
        signal_basis, weight_basis, output_basis = fourier_factors(BLOCK_LENGTHS[taps], taps)
        hop = len(output_basis)
        blocks_per_phase = math.ceil(ROW_STEP / conv.dilation)
        super().__init__(conv, blocks_per_phase * hop * conv.dilation)
        self.precision = dtype
        self.signal_basis = signal_basis.to(dtype)
        self.output_basis = output_basis.to(dtype)
        spectrum = weight_basis @ conv.weight.detach().permute(2, 1, 0).flatten(1)
        self.spectrum = spectrum.to(dtype).view(-1, self.inputs, self.outputs)

    def convolve(self, tile: Tensor, out: Tensor) -> None:
        block_length, hop = self.signal_basis.shape[1], len(self.output_basis)
        # A dilated convolution is a plain one on each of `dilation` interleaved phases.
        blocks = tile.view(-1, self.dilation, self.inputs).unfold(0, block_length, hop).mT
        blocks = blocks.to(self.precision, memory_format=torch.contiguous_format).flatten(0, 1)
        spectra = torch.bmm(self.signal_basis.expand(len(blocks), -1, -1), blocks)
        products = torch.bmm(spectra.transpose(0, 1), self.spectrum).transpose(0, 1)
        hops = torch.bmm(self.output_basis.expand(len(blocks), -1, -1), products)
        by_phase = out.view(-1, hop, self.dilation, self.outputs).transpose(1, 2)
        by_phase.copy_(hops.view(by_phase.shape))
