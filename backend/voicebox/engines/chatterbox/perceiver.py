"""Sums up any number of rows in 32, by attending to them and then to the result."""

from torch import Tensor

from voicebox.nn.full_attention import FullAttention
from voicebox.nn.norm import Norm
from voicebox.nn.weights import Weights

LATENTS, HEADS = 32, 4


class Perceiver:
    def __init__(self, weights: Weights, width: int) -> None:
        self._latents = weights.take("pre_attention_query", 1, LATENTS, width)[0]
        self._norm = Norm(weights / "attn.norm", width)
        self._attention = FullAttention(weights, HEADS)
        self._query, self._key, self._value, self._out = (
            weights.linear(width, {f"attn.{name}": width}, bias=True)
            for name in ("to_q", "to_k", "to_v", "proj_out")
        )

    def __call__(self, rows: Tensor) -> Tensor:
        latents = self._read(self._latents, rows)
        return self._read(latents, latents)

    def _read(self, latents: Tensor, rows: Tensor) -> Tensor:
        rows = self._norm(rows)
        parts = self._query(self._norm(latents)), self._key(rows), self._value(rows)
        return latents + self._out(self._attention(*map(self._attention.split, parts)))
