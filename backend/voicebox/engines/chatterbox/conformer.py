"""From speech tokens to a sketch of the mels, at two frames a token."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.chatterbox.sizes import (
    CODES,
    FRAMES_PER_TOKEN,
    HEAD_SIZE,
    MEL_BANDS,
    MLP_GROWTH,
    S3GenSizes,
)
from voicebox.nn.block import Block
from voicebox.nn.causal_conv import causal_conv
from voicebox.nn.flow import wave_rates
from voicebox.nn.full_attention import FullAttention, by_position
from voicebox.nn.norm import Norm
from voicebox.nn.placement import Placed, Placement
from voicebox.nn.weights import Weights

FRAME_LAYERS = 4
LOOKAHEAD_TOKENS = 3
LAYER_EPSILON = 1e-12


class Layer(Block):
    """A score also depends on how far its key is from its query."""

    def __init__(self, weights: Weights, width: int) -> None:
        heads, attention, mlp = width // HEAD_SIZE, weights / "self_attn", weights / "feed_forward"
        self.norms = [
            Norm(weights / f"norm_{name}", width, LAYER_EPSILON) for name in ("mha", "ff")
        ]
        self.qkv = attention.linear(width, {f"linear_{name}": width for name in "qkv"}, bias=True)
        self.place = attention.linear(width, {"linear_pos": width})
        self.for_keys, self.for_distances = (
            attention.take(f"pos_bias_{name}", heads, HEAD_SIZE)[:, None] for name in "uv"
        )
        self.attention = FullAttention(weights, heads)
        self.out = attention.linear(width, {"linear_out": width}, bias=True)
        self.up = mlp.linear(width, {"w_1": MLP_GROWTH * width}, bias=True)
        self.down = mlp.linear(MLP_GROWTH * width, {"w_2": width}, bias=True)

    def __call__(self, x: Tensor, distances: Tensor) -> Tensor:
        split = self.attention.split
        queries, keys, values = map(split, self.qkv(self.norms[0](x)).chunk(3, dim=1))
        asking = (queries + self.for_distances) / math.sqrt(HEAD_SIZE)
        bias = by_position(asking @ split(self.place(distances)).mT)
        x = x + self.out(self.attention(queries + self.for_keys, keys, values, bias))
        return x + self.down(F.silu(self.up(self.norms[1](x))))


class Entry(Block):
    def __init__(self, weights: Weights, width: int) -> None:
        self.linear = weights.linear(width, {"out.0": width}, bias=True)
        self.norm, self.gain = Norm(weights / "out.1", width), math.sqrt(width)

    def __call__(self, x: Tensor) -> Tensor:
        return self.norm(self.linear(x)) * self.gain


class Joints(Block):
    """What comes before, between and after the two runs of layers."""

    def __init__(self, weights: Weights, width: int) -> None:
        encoder, lookahead = weights / "encoder", weights / "encoder.pre_lookahead_layer"
        self.table = weights.take("input_embedding.weight", CODES, width)
        self.entries = [Entry(encoder / name, width) for name in ("embed", "up_embed")]
        self.ahead = causal_conv(lookahead / "conv1", width, width, LOOKAHEAD_TOKENS + 1)
        self.behind = causal_conv(lookahead / "conv2", width, width, 3)
        self.smooth = causal_conv(encoder / "up_layer.conv", width, width, 2 * FRAMES_PER_TOKEN + 1)
        self.norm = Norm(encoder / "after_norm", width)
        self.narrow = weights.linear(width, {"encoder_proj": MEL_BANDS}, bias=True)

    def before(self, tokens: Tensor) -> Tensor:
        x = self.entries[0](F.embedding(tokens, self.table))
        coming = self.ahead(F.pad(x, (0, 0, 0, LOOKAHEAD_TOKENS)))[LOOKAHEAD_TOKENS:]
        return x + self.behind(F.leaky_relu(coming))

    def between(self, x: Tensor) -> Tensor:
        return self.entries[1](self.smooth(x.repeat_interleave(FRAMES_PER_TOKEN, dim=0)))

    def after(self, x: Tensor) -> Tensor:
        return self.narrow(self.norm(x))


class Conformer:
    def __init__(self, weights: Weights, sizes: S3GenSizes, placement: Placement) -> None:
        width, self._put = sizes.conformer_width, placement.device.put
        self._joints = placement.add(Joints(weights, width))
        self._token_layers, self._frame_layers = (
            [placement.add(Layer(weights / "encoder" / name / n, width)) for n in range(count)]
            for name, count in (("encoders", sizes.conformer_layers), ("up_encoders", FRAME_LAYERS))
        )

    def __call__(self, tokens: Tensor) -> Tensor:
        x = self._run(self._token_layers, self._joints.get().before(self._put(tokens)))
        x = self._run(self._frame_layers, self._joints.get().between(x))
        return self._joints.get().after(x)

    def _run(self, layers: list[Placed[Layer]], x: Tensor) -> Tensor:
        rows, width = x.shape
        angles = torch.outer(torch.arange(rows - 1, -rows, -1), wave_rates(width // 2))
        distances = self._put(torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1))
        for layer in layers:
            x = layer.get()(x, distances)
        return x
