"""Fast CPU replacements for `Convolution`: matrix products over one cache-sized tile at a time.

Signals stay in float32 between layers. Only the products use the chosen precision.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from voicebox.nn.conv import Activation, Convolution, identity, windows
from voicebox.nn.linear import onednn_product

# A tile should fit in cache, yet be long enough to repay reading the weights, which grow with
# the width. Sixteen rows a channel for each thread measured best at 128 and 256 channels.
TILE_ROWS_PER_CHANNEL = 16
MIN_TILE_CHANNELS, MAX_TILE_CHANNELS = 64, 256
# oneDNN compiles and keeps a kernel for each shape, so lengths are rounded up.
ROW_STEP = 8
# oneDNN asks for a typical length when it packs weights, but any length can then use them.
TYPICAL_ROWS = 128


def packed_product(weight: Tensor) -> Callable[[Tensor], Tensor]:
    """`x @ weight.T`, with the weights laid out once for oneDNN where torch has it.

    oneDNN's convolutions are no faster, and want another layout for each length of input.
    """
    if not torch.backends.mkldnn.is_available():
        return partial(F.linear, weight=weight)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS)
    return partial(onednn_product, weight=packed)


class TiledConv(nn.Module):
    """Cuts a signal into tiles of a multiple of `row_step` rows for `convolve`."""

    def __init__(self, conv: Convolution, row_step: int) -> None:
        super().__init__()
        self.outputs, self.inputs, _ = conv.weight.shape
        self.bias = None if conv.bias is None else conv.bias.detach().clone()
        self.dilation = conv.dilation
        self.margin = conv.margin
        self.row_step = row_step
        channels = min(max(self.inputs, self.outputs, MIN_TILE_CHANNELS), MAX_TILE_CHANNELS)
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
    def __init__(self, conv: Convolution, dtype: torch.dtype) -> None:
        super().__init__(conv, ROW_STEP)
        self.precision = dtype
        self.product = packed_product(conv.weight.detach().mT.flatten(1).to(dtype))

    def convolve(self, tile: Tensor, out: Tensor) -> None:
        out.copy_(self.product(windows(tile.to(self.precision), 2 * self.margin, self.dilation)))


def _round_up(value: int, step: int) -> int:
    return math.ceil(value / step) * step
