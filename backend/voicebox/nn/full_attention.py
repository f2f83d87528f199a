"""Attention in which every row sees every other."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.nn.block import Block
from voicebox.nn.linear import onednn_product
from voicebox.nn.weights import Weights


class FullAttention(Block):
    def __init__(self, weights: Weights, heads: int) -> None:
        self.heads, self.has_onednn = heads, weights.format.has_onednn

    def split(self, rows: Tensor) -> Tensor:
        """From (..., rows, width) to (..., heads, rows, size)."""
        return torch.unflatten(rows, -1, (self.heads, -1)).transpose(-3, -2)

    def __call__(
        self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        """Takes split heads, and gives (all rows, width). `bias` is added to the scaled scores."""
        shape = queries.shape
        queries, keys, values = (x.contiguous().flatten(0, -3) for x in (queries, keys, values))
        if self.has_onednn:
            mixed = _head_by_head(queries * shape[-1] ** -0.5, keys, values, bias)
        else:
            mixed = F.scaled_dot_product_attention(queries[None], keys[None], values[None], bias)
        return mixed.reshape(shape).transpose(-3, -2).reshape(-1, self.heads * shape[-1])


def _head_by_head(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
    """torch's fused kernel multiplies with MKL, which is slow on AMD's processors."""
    mixed = []
    for head, (query, key, value) in enumerate(zip(queries, keys, values, strict=True)):
        scores = onednn_product(query, key)
        if bias is not None:
            scores += bias[head]
        mixed.append(onednn_product(torch.softmax(scores, 1, out=scores), value.T))
    return torch.stack(mixed)
