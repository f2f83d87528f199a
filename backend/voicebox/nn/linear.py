"""Linear layers. A decoding step reads each weight once, so narrow weights are fast weights."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.nn.block import Block
from voicebox.nn.int8_conv import LARGEST, TINY, ZERO_POINT


class Linear(Block):
    """For any device. The others are for x86 processors."""

    def __init__(self, weight: Tensor, bias: Tensor | None, floats: torch.dtype) -> None:
        self.weight = self.pack(weight.to(floats))
        self.bias = None if bias is None else bias.to(floats)

    def pack(self, weight: Tensor) -> Tensor:
        return weight.contiguous()

    def __call__(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight, self.bias)


class PackedLinear(Linear):
    """oneDNN's kernels, which on AMD's processors are several times as fast as MKL's."""

    def pack(self, weight: Tensor) -> Tensor:
        packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous())
        return packed

    def __call__(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")
        return y


class HalfLinear(Linear):
    """float32 arithmetic on float16 weights, which hold bfloat16 ones to within 3e-8."""

    def __init__(self, weight: Tensor, bias: Tensor | None, floats: torch.dtype) -> None:
        bias = None if bias is None else bias.float()
        self.packed = torch.ops.quantized.linear_prepack_fp16(weight.float().contiguous(), bias)
        self.multiply = torch.ops.quantized.linear_dynamic_fp16.default

    def __call__(self, x: Tensor) -> Tensor:
        y: Tensor = self.multiply(x, self.packed)
        return y


class Int8Linear(Linear):
    """A scale for each output and for each row of the input. It needs no calibration."""

    def __init__(self, weight: Tensor, bias: Tensor | None, floats: torch.dtype) -> None:
        self.bias = None if bias is None else bias.float()
        weight = weight.float().contiguous()
        self.scales = weight.abs().amax(dim=1) / LARGEST + TINY
        self.zeros = torch.zeros(len(weight), dtype=torch.int64)
        quantised = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(quantised, None)

    def __call__(self, x: Tensor) -> Tensor:
        steps = x.abs().amax(dim=-1, keepdim=True) / LARGEST + TINY
        levels = (x / steps + (ZERO_POINT + 0.5)).to(torch.uint8)
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, ZERO_POINT, self.packed, self.scales, self.zeros,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        y = y * steps
        return y if self.bias is None else y + self.bias
