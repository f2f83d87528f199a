"""Fast CPU replacements for `Conv`: matrix products over one cache-sized tile at a time.

Signals stay in float32 between layers. Only the products use the chosen precision.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from voicebox.nn.conv import Activation, Conv, identity
from voicebox.nn.fourier import fourier_factors

# A tile should fit in cache, yet be long enough to repay reading the weights, which grow with
# the width. Eight rows a channel for each thread measured best at 128 and 256 channels.
TILE_ROWS_PER_CHANNEL = 8
MAX_TILE_CHANNELS = 256
# oneDNN compiles and keeps a kernel for each shape, so lengths are rounded up to these.
ROW_STEP = 8
BLOCK_STEP = 8
# Block lengths by taps. Longer blocks save products and spend them on the transforms.
FOURIER_BLOCK_LENGTHS = {7: 24, 11: 32}
# A narrow layer saves too few products to pay for its transforms.
MIN_FOURIER_CHANNELS = 64


def tune_convolutions(network: nn.Module, dtype: torch.dtype) -> None:
    """Replace every `Conv` below `network`. The result is for inference on the CPU only."""
    for name, child in network.named_children():
        if isinstance(child, Conv):
            outputs, inputs, taps = child.weight.shape
            fourier = taps in FOURIER_BLOCK_LENGTHS and min(inputs, outputs) >= MIN_FOURIER_CHANNELS
            setattr(network, name, (FourierConv if fourier else DirectConv)(child, dtype))
        else:
            tune_convolutions(child, dtype)


def packed_product(weight: Tensor) -> Callable[[Tensor], Tensor]:
    """`x @ weight.T`, with the weights laid out once for oneDNN where torch has it.

    oneDNN's convolutions are no faster, and want another layout for each length of input.
    """
    if not torch.backends.mkldnn.is_available():
        return partial(F.linear, weight=weight)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 128)
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, None, "none", [], "")


class TiledConv(nn.Module):
    """Cuts a signal into tiles of a multiple of `row_step` rows for `convolve`."""

    def __init__(self, conv: Conv, dtype: torch.dtype, row_step: int) -> None:
        super().__init__()
        self.outputs, self.inputs, taps = conv.weight.shape
        self.bias = None if conv.bias is None else conv.bias.detach().clone()
        self.dilation = conv.dilation
        self.margin = taps // 2 * conv.dilation
        self.precision = dtype
        self.row_step = row_step
        channels = min(max(self.inputs, self.outputs), MAX_TILE_CHANNELS)
        rows = TILE_ROWS_PER_CHANNEL * channels * torch.get_num_threads()
        self.tile_rows = _round_up(rows, row_step)

    def convolve(self, tile: Tensor, out: Tensor) -> None:
        """Fill `out` from `tile`, which has `margin` more rows at each end."""
        raise NotImplementedError

    def forward(
        self, x: Tensor, activation: Activation = identity, residual: Tensor | None = None
    ) -> Tensor:
        length = len(x)
        y = x.new_empty(_round_up(length, self.row_step), self.outputs)
        for start in range(0, length, self.tile_rows):
            stop = min(start + self.tile_rows, len(y))
            first, last = start - self.margin, stop + self.margin
            tile = activation(x[max(first, 0) : last])
            if first < 0 or last > length:
                tile = F.pad(tile, (0, 0, max(-first, 0), max(last - length, 0)))
            self.convolve(tile, y[start:stop])
            out = y[start : min(stop, length)]
            if self.bias is not None:
                out += self.bias
            if residual is not None:
                out += residual[start:stop]
        return y[:length]


class DirectConv(TiledConv):
    def __init__(self, conv: Conv, dtype: torch.dtype) -> None:
        super().__init__(conv, dtype, ROW_STEP)
        self.product = packed_product(conv.weight.detach().mT.flatten(1).to(dtype))

    def convolve(self, tile: Tensor, out: Tensor) -> None:
        windows = tile.to(self.precision).unfold(0, 2 * self.margin + 1, 1)[..., :: self.dilation]
        out.copy_(self.product(windows.mT.contiguous().flatten(1)))


class FourierConv(TiledConv):
    """Overlap-save convolution: about two products per weight column in place of 7 or 11."""

    def __init__(self, conv: Conv, dtype: torch.dtype) -> None:
        taps = conv.weight.shape[2]
        signal_basis, weight_basis, output_basis = fourier_factors(
            FOURIER_BLOCK_LENGTHS[taps], taps
        )
        hop = len(output_basis)
        blocks_per_phase = math.ceil(BLOCK_STEP / conv.dilation)
        super().__init__(conv, dtype, blocks_per_phase * hop * conv.dilation)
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


def _round_up(value: int, step: int) -> int:
    return math.ceil(value / step) * step
