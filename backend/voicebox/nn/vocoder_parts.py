"""Layers of vocoders and codecs, over (time, channels), for any device."""

import math
from collections.abc import Callable
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.nn import precision
from voicebox.nn.block import Block
from voicebox.nn.conv import IDENTITY, Activation, Convolution, FoldedSnake, side_by_side
from voicebox.nn.formats import Format
from voicebox.nn.norm import Norm
from voicebox.nn.weights import Weights

ALPHA_EPSILON, CONVNEXT_EPSILON = 1e-9, 1e-6


def centred_conv(
    form: Format, weight: Tensor, bias: Tensor, dilation: int = 1
) -> Callable[..., Tensor]:
    """A `Convolution`, or its tiled equal where the format is for an x86 processor."""
    conv = Convolution(weight, bias, dilation)
    return precision.fastest(conv, precision.FLOAT32).forward if form.has_onednn else conv


def normed_weight(weights: Weights, *shape: int) -> Tensor:
    """Of a layer that was trained with weight norm: a length and a direction for each row."""
    parts = weights / "parametrizations.weight"
    lengths, rows = parts.take("original0", shape[0], 1, 1), parts.take("original1", *shape)
    return rows * (lengths / rows.square().sum(dim=(1, 2), keepdim=True).sqrt())


def normed_conv(weights: Weights, inputs: int, outputs: int, taps: int) -> Callable[..., Tensor]:
    weight = normed_weight(weights, outputs, inputs, taps)
    return centred_conv(weights.format, weight, weights.take("bias", outputs))


def plain_conv(weights: Weights, inputs: int, outputs: int, taps: int) -> Callable[..., Tensor]:
    weight = weights.take("weight", outputs, inputs, taps)
    return centred_conv(weights.format, weight, weights.take("bias", outputs))


class StridedConv(Block):
    def __init__(
        self, weights: Weights, weight: Tensor, bias: Tensor | None, stride: int, margin: int = 0
    ) -> None:
        self.taps, self.stride, self.margin = weight.shape[2], stride, margin
        self.linear = weights.linear_of(weight.mT.flatten(1), bias)

    def __call__(self, x: Tensor) -> Tensor:
        spans = F.pad(x, (0, 0, self.margin, self.margin)).unfold(0, self.taps, self.stride)
        return self.linear(spans.mT.flatten(1).contiguous())


class CentredDepthwise(Block):
    """As an image one pixel high, whose layout is then that of the signal."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight, self.bias = weight[:, :, None], bias

    def __call__(self, x: Tensor) -> Tensor:
        image, margin = x[None, None].permute(0, 3, 1, 2), (0, self.weight.shape[3] // 2)
        return F.conv2d(image, self.weight, self.bias, 1, margin, 1, len(self.bias))[0, :, 0].T


class ConvNextMlp(Block):
    """The rest of a ConvNeXt block, given its input and its depthwise convolution's result."""

    def __init__(self, weights: Weights, width: int, inner: int) -> None:
        self.norm = Norm(weights / "norm", width, CONVNEXT_EPSILON)
        self.up = weights.linear(width, {"pwconv1": inner}, bias=True)
        self.down = weights.linear(inner, {"pwconv2": width}, bias=True)
        self.scale = weights.take("gamma", width)

    def __call__(self, x: Tensor, convolved: Tensor) -> Tensor:
        return torch.addcmul(x, self.down(F.gelu(self.up(self.norm(convolved)))), self.scale)


class Upsample(Block):
    """A transposed convolution, less `trimmed` rows at each end."""

    def __init__(
        self, form: Format, weight: Tensor, bias: Tensor, stride: int, trimmed: int
    ) -> None:
        taps, self.stride, self.outputs = weight.shape[2], stride, len(bias)
        self.extra_rows = taps - stride - 2 * trimmed
        reach = math.ceil(max(trimmed, taps - stride - trimmed) / stride)
        left = reach * stride - trimmed
        weight = F.pad(weight, (left, (2 * reach + 1) * stride - taps - left))
        self.conv = centred_conv(form, side_by_side(weight, stride), bias.repeat(stride))

    def __call__(self, x: Tensor, activation: Activation = IDENTITY) -> Tensor:
        rows = len(x) * self.stride + self.extra_rows
        if self.extra_rows > 0:
            x, activation = F.pad(activation(x), (0, 0, 0, self.extra_rows)), IDENTITY
        return self.conv(x, activation).view(-1, self.outputs)[:rows]


def normed_upsample(
    weights: Weights, inputs: int, outputs: int, stride: int, taps: int
) -> Upsample:
    weight, bias = normed_weight(weights, inputs, outputs, taps), weights.take("bias", outputs)
    return Upsample(weights.format, weight, bias, stride, math.ceil((taps - stride) / 2))


class Snake(Block):
    def __init__(self, frequency: Tensor, divisor: Tensor) -> None:
        self.frequency, self.depth = frequency, 1 / (divisor + ALPHA_EPSILON)

    @classmethod
    def read(cls, weights: Weights, width: int) -> Self:
        alpha = weights.take("alpha", 1, width, 1).flatten()
        return cls(alpha, alpha)

    def __call__(self, x: Tensor) -> Tensor:
        return torch.addcmul(x, (x * self.frequency).sin_().square_(), self.depth)


class SnakeConv(Block):
    def __init__(
        self, alpha: Tensor, conv: Weights, outputs: int, taps: int, dilation: int
    ) -> None:
        self.alpha = alpha
        weight = normed_weight(conv, outputs, len(alpha), taps) / (alpha + ALPHA_EPSILON)[:, None]
        self.conv = centred_conv(conv.format, weight, conv.take("bias", outputs), dilation)

    def __call__(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        return self.conv(x, FoldedSnake(self.alpha), residual)
