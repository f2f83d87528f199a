"""Linear layers. A decoding step reads each weight once, so narrow weights are fast weights."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.nn.block import Block

# As many sums as stay in registers.
INT8_STRIP_OUTPUTS = 256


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
        return onednn_product(x, self.weight, self.bias)


class Bfloat16Linear(PackedLinear):
    """Its inputs and weights are rounded, which doubles the rate where products set the speed."""

    def __init__(self, weight: Tensor, bias: Tensor | None, floats: torch.dtype) -> None:
        super().__init__(weight, bias, torch.bfloat16)

    def __call__(self, x: Tensor) -> Tensor:
        return super().__call__(x.bfloat16()).float()


def onednn_product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `F.linear`. The weight may be packed or plain."""
    y: Tensor = torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")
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
    """float32 arithmetic on 8-bit weights. Rounding the inputs too costs several times the error.

    A product is a weighted sum of rows, so the kernel is that for bags of embeddings. Each strip
    of outputs is a bag, and each input's weights in a strip have their own scale.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, floats: torch.dtype) -> None:
        self.bias = None if bias is None else bias.float()
        outputs, inputs = weight.shape
        width = math.gcd(outputs, INT8_STRIP_OUTPUTS)
        self.strips = outputs // width
        rows = weight.float().reshape(self.strips, width, inputs).mT.flatten(0, 1)
        self.table = torch.ops.quantized.embedding_bag_byte_prepack(rows.contiguous())
        self.sum_bags = torch.ops.quantized.embedding_bag_byte_rowwise_offsets.default
        self.bags_of_one_row = self._bags(1, inputs)

    def __call__(self, x: Tensor) -> Tensor:
        rows, inputs = x.shape
        members, edges = self.bags_of_one_row if rows == 1 else self._bags(rows, inputs)
        shares = x.expand(self.strips, rows, inputs).contiguous().view(-1)
        y: Tensor = self.sum_bags(self.table, members, edges, False, 0, False, shares, None, True)
        y = y.view(self.strips, rows, -1).transpose(0, 1).reshape(rows, -1)
        return y if self.bias is None else y.add_(self.bias)

    def _bags(self, rows: int, inputs: int) -> tuple[Tensor, Tensor]:
        """All the rows use a strip while it is in cache."""
        members = torch.arange(len(self.table), dtype=torch.int32).view(self.strips, 1, inputs)
        edges = torch.arange(self.strips * rows + 1, dtype=torch.int32) * inputs
        return members.expand(-1, rows, -1).flatten(), edges
