"""Convolutions that see only the past, over (time, channels), and so can run piece by piece."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.nn.block import Block
from voicebox.nn.weights import Weights

# For each convolution, the end of what it has read. Nothing changes the tensors in place.
History = dict[str, Tensor]


class CausalConv(Block):
    def __init__(self, weights: Weights, weight: Tensor, bias: Tensor, dilation: int, groups: int):
        self.name, self.bias = weights.prefix, bias
        self.reach = (weight.shape[2] - 1) * dilation
        self.dilation, self.groups = [1, dilation], groups
        # As an image one row high with its channels last, a time-major signal needs no copy.
        self.weight = weight[:, :, None].contiguous(memory_format=torch.channels_last)
        self.is_packed = weights.format.is_packed
        if self.is_packed:
            self.weight = torch.ops.mkldnn._reorder_convolution_weight(
                self.weight, [0, 0], [1, 1], self.dilation, groups, [1, weight.shape[1] * groups, 1, 256]
            )

    def __call__(self, x: Tensor, history: History) -> Tensor:
        if self.reach:
            past = history.get(self.name)
            x = F.pad(x, (0, 0, self.reach, 0)) if past is None else torch.cat([past, x])
            history[self.name] = x[-self.reach :].clone()
        image = x[None, None].permute(0, 3, 1, 2)
        if self.is_packed:
            y: Tensor = torch.ops.mkldnn._convolution_pointwise(
                image, self.weight, self.bias, [0, 0], [1, 1], self.dilation, self.groups,
                "none", [], "",
            )  # fmt: skip
        else:
            y = F.conv2d(image, self.weight, self.bias, 1, 0, self.dilation, self.groups)
        return y[0, :, 0].T.contiguous()


def causal_conv(
    weights: Weights, inputs: int, outputs: int, taps: int, dilation: int = 1, groups: int = 1
) -> CausalConv:
    weight = weights.take("weight", outputs, inputs // groups, taps)
    return CausalConv(weights, weight, weights.take("bias", outputs), dilation, groups)


class CausalUpsample(Block):
    """A transposed convolution, as a plain one that makes `stride` outputs side by side."""

    def __init__(self, weights: Weights, inputs: int, outputs: int, stride: int, taps: int) -> None:
        self.outputs = outputs
        spread = weights.take("weight", inputs, outputs, taps).unflatten(2, (-1, stride))
        weight = spread.permute(3, 1, 0, 2).flatten(0, 1).flip(2)
        bias = weights.take("bias", outputs).repeat(stride)
        self.conv = CausalConv(weights, weight, bias, dilation=1, groups=1)

    def __call__(self, x: Tensor, history: History) -> Tensor:
        return self.conv(x, history).view(-1, self.outputs)
