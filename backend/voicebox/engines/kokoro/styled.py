"""Residual blocks steered by a style vector. Signals are (time, channels)."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from voicebox.nn.conv import Conv, FoldedSnake, Leaky

STYLE_SIZE = 128
NORM_EPSILON = 1e-5
LEAK = 0.2

# A style vector, or what takes its place: from a norm and its input to a scale and a shift.
Style = Tensor | Callable[["Modulation", Tensor], tuple[Tensor, Tensor]]


class Modulation(nn.Linear):
    """The gain and offset that a style gives to each normalised channel."""

    def __init__(self, channels: int) -> None:
        super().__init__(STYLE_SIZE, 2 * channels)

    def gain_and_offset(self, style: Tensor) -> tuple[Tensor, Tensor]:
        gain, offset = self(style).chunk(2)
        return 1 + gain, offset

    def over_time(self, x: Tensor, style: Style) -> tuple[Tensor, Tensor]:
        """Instance norm and the style together, as a scale and a shift for each channel."""
        if not isinstance(style, Tensor):
            return style(self, x)
        return scale_and_shift(*moments(x), *self.gain_and_offset(style))

    def leaky(self, x: Tensor, style: Style) -> Leaky:
        return Leaky(LEAK, *self.over_time(x, style))


def moments(x: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and variance: on this layout, 20 times as fast as `torch.var_mean`."""
    return torch.batch_norm_update_stats(x, None, None, 0.0)


def scale_and_shift(
    mean: Tensor, variance: Tensor, gain: Tensor, offset: Tensor
) -> tuple[Tensor, Tensor]:
    scale = gain * torch.rsqrt(variance + NORM_EPSILON)
    return scale, offset - mean * scale


class LeakyBlock(nn.Module):
    """Two three-tap convolutions and a shortcut, at the same rate or at twice the rate."""

    def __init__(self, inputs: int, outputs: int, double_rate: bool = False) -> None:
        super().__init__()
        self.norm1, self.conv1 = Modulation(inputs), Conv(inputs, outputs, 3)
        self.norm2, self.conv2 = Modulation(outputs), Conv(outputs, outputs, 3)
        self.shortcut = Conv(inputs, outputs, bias=False) if inputs != outputs else nn.Identity()
        self.doubler = RateDoubler(inputs) if double_rate else None

    def forward(self, x: Tensor, style: Style) -> Tensor:
        activation = self.norm1.leaky(x, style)
        shortcut = self.shortcut(x)
        if self.doubler is None:
            y = self.conv1(x, activation)
        else:
            y = self.conv1(self.doubler(activation(x)))
            shortcut = shortcut.repeat_interleave(2, dim=0)
        out: Tensor = self.conv2(y, self.norm2.leaky(y, style), shortcut)
        return out * math.sqrt(0.5)


class RateDoubler(nn.Module):
    """A three-tap transposed convolution of stride two on each channel alone."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(channels, 1, 3))
        self.bias = nn.Parameter(torch.empty(channels))

    def forward(self, x: Tensor) -> Tensor:
        before, centre, after = self.weight[:, 0].T.contiguous()
        between = x * after + F.pad(x[1:], (0, 0, 0, 1)) * before
        return torch.stack([x * centre, between], dim=1).flatten(0, 1) + self.bias


class SnakeConv(nn.Module):
    """Styled instance norm, Snake and a convolution."""

    def __init__(self, channels: int, taps: int, dilation: int) -> None:
        super().__init__()
        self.norm = Modulation(channels)
        self.alpha = nn.Parameter(torch.empty(channels))
        self.conv = Conv(channels, channels, taps, dilation)

    def forward(self, x: Tensor, style: Style, residual: Tensor | None = None) -> Tensor:
        snake = FoldedSnake(*(part * self.alpha for part in self.norm.over_time(x, style)))
        out: Tensor = self.conv(x, snake, residual)
        return out


class SnakeBlock(nn.Module):
    DILATIONS = (1, 3, 5)

    def __init__(self, channels: int, taps: int) -> None:
        super().__init__()
        self.dilated = nn.ModuleList(SnakeConv(channels, taps, d) for d in self.DILATIONS)
        self.dense = nn.ModuleList(SnakeConv(channels, taps, 1) for _ in self.DILATIONS)

    def forward(self, x: Tensor, style: Style) -> Tensor:
        for dilated, dense in zip(self.dilated, self.dense, strict=True):
            x = dense(dilated(x, style), style, residual=x)
        return x
