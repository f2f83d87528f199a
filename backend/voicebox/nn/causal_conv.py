"""Convolutions that see only the past, over (time, channels), and so can run piece by piece."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.nn.block import Block
from voicebox.nn.conv import side_by_side
from voicebox.nn.weights import Weights

# For each convolution, the end of what it has read. Nothing changes the tensors in place.
History = dict[str, Tensor]


class CausalWindows(Block):
    """For each step of a (..., time, channels) signal, one row of all that its taps read.

    They reach back into the rows of earlier calls. Without a history, x is whole.
    """

    def __init__(self, name: str, taps: int, dilation: int = 1) -> None:
        self.name, self.reach, self.dilation = name, (taps - 1) * dilation, dilation

    def __call__(self, x: Tensor, history: History | None) -> Tensor:
        if self.reach:
            past = history.get(self.name) if history else None
            x = F.pad(x, (0, 0, self.reach, 0)) if past is None else torch.cat([past, x])
            if history is not None:
                history[self.name] = x[-self.reach :].clone()
        taps = x.unfold(-2, self.reach + 1, 1)[..., :: self.dilation]
        return taps.mT.contiguous().flatten(-2).flatten(0, -2)


class CausalConv(Block):
    """As one matrix product, whose packed weights suit every length, unlike a convolution's."""

    def __init__(self, weights: Weights, weight: Tensor, bias: Tensor, dilation: int = 1) -> None:
        self.windows = CausalWindows(weights.prefix, weight.shape[2], dilation)
        self.linear = weights.linear_of(weight.mT.flatten(1), bias)

    def __call__(self, x: Tensor, history: History | None = None) -> Tensor:
        return self.linear(self.windows(x, history)).view(*x.shape[:-1], -1)


def causal_conv(
    weights: Weights, inputs: int, outputs: int, taps: int, dilation: int = 1
) -> CausalConv:
    weight = weights.take("weight", outputs, inputs, taps)
    return CausalConv(weights, weight, weights.take("bias", outputs), dilation)


class DepthwiseConv(Block):
    def __init__(self, weights: Weights, width: int, taps: int) -> None:
        self.windows = CausalWindows(weights.prefix, taps)
        self.weight = weights.take("weight", width, 1, taps)[:, 0].T.contiguous()
        self.bias = weights.take("bias", width)

    def __call__(self, x: Tensor, history: History) -> Tensor:
        taps = self.windows(x, history).view(-1, *self.weight.shape)
        return (taps * self.weight).sum(dim=1) + self.bias


class CausalUpsample(Block):
    def __init__(self, weights: Weights, inputs: int, outputs: int, stride: int, taps: int) -> None:
        self.outputs = outputs
        weight = side_by_side(weights.take("weight", inputs, outputs, taps), stride)
        self.conv = CausalConv(weights, weight, weights.take("bias", outputs).repeat(stride))

    def __call__(self, x: Tensor, history: History) -> Tensor:
        return self.conv(x, history).view(-1, self.outputs)
