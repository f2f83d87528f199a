"""Layers of the HiFi-GAN family, over (time, channels), for any device."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor

from voicebox.nn import precision
from voicebox.nn.block import Block
from voicebox.nn.conv import Activation, Convolution, side_by_side, snake_
from voicebox.nn.formats import Format
from voicebox.nn.weights import Weights

DILATIONS = (1, 3, 5)
ALPHA_EPSILON = 1e-9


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


class NormedUpsample(Block):
    """A transposed convolution of up to three strides' taps, which multiplies the length."""

    def __init__(self, weights: Weights, inputs: int, outputs: int, stride: int, taps: int) -> None:
        margin, self.outputs = (3 * stride - taps) // 2, outputs
        weight = F.pad(normed_weight(weights, inputs, outputs, taps), (margin, margin))
        bias = weights.take("bias", outputs).repeat(stride)
        self.conv = centred_conv(weights.format, side_by_side(weight, stride), bias)

    def __call__(self, x: Tensor, activation: Activation) -> Tensor:
        return self.conv(x, activation).view(-1, self.outputs)


class SnakeConv(Block):
    def __init__(self, snake: Weights, conv: Weights, width: int, taps: int, dilation: int) -> None:
        self.alpha = snake.take("alpha", width)
        weight = normed_weight(conv, width, width, taps) / (self.alpha + ALPHA_EPSILON)[:, None]
        self.conv = centred_conv(conv.format, weight, conv.take("bias", width), dilation)

    def __call__(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        return self.conv(x, lambda rows: snake_(rows * self.alpha), residual)


class SnakeBlock(Block):
    def __init__(self, weights: Weights, width: int, taps: int) -> None:
        def layer(side: int, index: int, dilation: int) -> SnakeConv:
            snake, conv = (weights / f"{part}{side}" / index for part in ("activations", "convs"))
            return SnakeConv(snake, conv, width, taps, dilation)

        self.dilated = [layer(1, index, dilation) for index, dilation in enumerate(DILATIONS)]
        self.dense = [layer(2, index, 1) for index in range(len(DILATIONS))]

    def __call__(self, x: Tensor) -> Tensor:
        for dilated, dense in zip(self.dilated, self.dense, strict=True):
            x = dense(dilated(x), residual=x)
        return x
