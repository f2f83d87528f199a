"""A transformer layer without a cache, over (..., rows, width)."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from voicebox.nn.block import Block
from voicebox.nn.conv import IDENTITY, Activation
from voicebox.nn.full_attention import FullAttention
from voicebox.nn.norm import Norm
from voicebox.nn.weights import Weights


@dataclass(frozen=True)
class EncoderFamily:
    """What its checkpoints call each part."""

    qkv: tuple[str, ...]
    out: str
    up: str
    down: str
    norms: tuple[str, str]
    norms_first: bool = False  # Of each branch's input, not of each sum.
    qkv_biases: bool = True
    norm_epsilon: float = 1e-5


class EncoderLayer(Block):
    def __init__(
        self,
        weights: Weights,
        family: EncoderFamily,
        width: int,
        mlp_width: int,
        heads: int,
        head_size: int,
    ) -> None:
        inner, self.norms_first = heads * head_size, family.norms_first
        self.norms = [Norm(weights / name, width, family.norm_epsilon) for name in family.norms]
        outputs = dict.fromkeys(family.qkv, 3 * inner // len(family.qkv))
        self.qkv = weights.linear(width, outputs, family.qkv_biases)
        self.attention = FullAttention(weights, heads)
        self.out = weights.linear(inner, {family.out: width}, bias=True)
        self.up = weights.linear(width, {family.up: mlp_width}, bias=True)
        self.down = weights.linear(mlp_width, {family.down: width}, bias=True)

    def __call__(
        self, x: Tensor, mask: Tensor | None = None, turn: Activation = IDENTITY
    ) -> Tensor:
        """`mask` is added to every head's scores. `turn` gives queries and keys their positions."""

        def attend(rows: Tensor) -> Tensor:
            parts = self.qkv(rows).view(*x.shape[:-1], -1).chunk(3, dim=-1)
            queries, keys, values = map(self.attention.split, parts)
            bias = None if mask is None else mask.expand(self.attention.heads, -1, -1)
            return self.out(self.attention(turn(queries), turn(keys), values, bias))

        def feed_forward(rows: Tensor) -> Tensor:
            return self.down(F.gelu(self.up(rows)))

        rows = x.flatten(0, -2)
        for branch, norm in zip((attend, feed_forward), self.norms, strict=True):
            rows = branch(norm(rows)).add_(rows) if self.norms_first else norm(branch(rows) + rows)
        return rows.view(x.shape)
