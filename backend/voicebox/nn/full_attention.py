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

    def product(self, rows: Tensor, columns: Tensor) -> Tensor:
        """`rows @ columns.T`. torch would use MKL, which is slow on AMD's processors."""
        return onednn_product(rows, columns) if self.has_onednn else rows @ columns.T

    def __call__(
        self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        """Takes split heads, and gives (all rows, width). `bias` is added to the scaled scores."""
        shape = queries.shape
        queries, keys, values = (x.contiguous().flatten(0, -3) for x in (queries, keys, values))
        if self.has_onednn:
            mixed = self._head_by_head(queries * shape[-1] ** -0.5, keys, values, bias)
        else:
            mixed = F.scaled_dot_product_attention(queries[None], keys[None], values[None], bias)
        return mixed.reshape(shape).transpose(-3, -2).reshape(-1, self.heads * shape[-1])

    def _head_by_head(
        self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None
    ) -> Tensor:
        mixed = []
        for head, (query, key, value) in enumerate(zip(queries, keys, values, strict=True)):
            scores = self.product(query, key)
            if bias is not None:
                scores += bias[head]
            mixed.append(self.product(torch.softmax(scores, 1, out=scores), value.T))
        return torch.stack(mixed)


def by_position(by_distance: Tensor) -> Tensor:
    """From (..., rows, distances) to (..., rows, rows): each row reads one step further left."""
    rows = by_distance.shape[-2]
    return by_distance.flatten(-2)[..., rows - 1 :].unfold(-1, rows, max(2 * rows - 2, 1))
