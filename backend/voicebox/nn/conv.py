"""Convolutions over time-major signals, shaped (time, channels)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from voicebox.nn.block import Block

Activation = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Leaky:
    """A leaky ReLU whose slope is at most one, after any scale and shift of each channel."""

    slope: float = 0.01
    scale: Tensor | None = None
    shift: Tensor | None = None

    def __call__(self, x: Tensor) -> Tensor:
        x = _scaled(x, self.scale, self.shift)
        return x if self.slope == 1 else F.leaky_relu(x, self.slope)


@dataclass(frozen=True)
class FoldedSnake:
    """`y + sin(y)^2`: Snake times alpha, at `y = alpha x`. The next weights divide by alpha."""

    scale: Tensor
    shift: Tensor | None = None

    def __call__(self, x: Tensor) -> Tensor:
        y = _scaled(x, self.scale, self.shift)
        sine = y.sin()
        return y.addcmul(sine, sine)


IDENTITY = Leaky(1)


def _scaled(x: Tensor, scale: Tensor | None, shift: Tensor | None) -> Tensor:
    x = x if scale is None else x * scale
    return x if shift is None else x + shift


class Convolution(Block):
    """`convolve(activation(x)) + residual` at the same length; with one tap, a linear layer.

    The activation and the residual are arguments so that `TiledConv` can apply them while a
    stretch of signal is in cache. It does so for `Leaky` and `FoldedSnake`; any other comes first.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, dilation: int = 1) -> None:
        self.weight, self.bias, self.dilation = weight, bias, dilation
        self.margin = weight.shape[2] // 2 * dilation

    def __call__(
        self, x: Tensor, activation: Activation = IDENTITY, residual: Tensor | None = None
    ) -> Tensor:
        y = F.conv1d(
            activation(x).T, self.weight, self.bias, padding=self.margin, dilation=self.dilation
        ).T.contiguous()
        return y if residual is None else y + residual


class Conv(nn.Module):
    """A `Convolution` in a network that loads a state dict."""

    def __init__(
        self, inputs: int, outputs: int, taps: int = 1, dilation: int = 1, bias: bool = True
    ) -> None:
        super().__init__()
        self.dilation = dilation
        self.weight = nn.Parameter(torch.empty(outputs, inputs, taps))
        self.bias = nn.Parameter(torch.empty(outputs)) if bias else None

    @property
    def loaded(self) -> Convolution:
        return Convolution(self.weight, self.bias, self.dilation)

    def forward(
        self, x: Tensor, activation: Activation = IDENTITY, residual: Tensor | None = None
    ) -> Tensor:
        return self.loaded(x, activation, residual)


class Upsample(nn.Module):
    """A transposed convolution with twice as many taps as its stride, as one matrix product."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.spread = Conv(inputs, 2 * stride * outputs, bias=False)
        self.bias = nn.Parameter(torch.empty(outputs))

    def forward(self, x: Tensor, activation: Activation = IDENTITY) -> Tensor:
        frames = self.spread(x, activation).view(len(x), 2 * self.stride, -1)
        margin = self.stride // 2
        return overlap_add(frames, self.stride)[margin:-margin].add_(self.bias)


def side_by_side(transposed: Tensor, stride: int) -> Tensor:
    """A transposed convolution's weight, for a plain one that makes `stride` outputs in a row."""
    return torch.unflatten(transposed, 2, (-1, stride)).permute(3, 1, 0, 2).flatten(0, 1).flip(2)


def overlap_add(frames: Tensor, hop: int) -> Tensor:
    """Sum (count, length, ...) frames laid `hop` apart; `hop` divides the length."""
    count, length, *rest = frames.shape
    parts = length // hop
    total = frames.new_zeros(count + parts - 1, hop, *rest)
    for part in range(parts):
        total[part : part + count] += frames[:, part * hop : (part + 1) * hop]
    return total.flatten(0, 1)
