"""What the codec's encoder and decoder are both made of."""

import torch
from torch import Tensor

from voicebox.engines.tada.config import CodecSizes
from voicebox.nn.block import Block
from voicebox.nn.encoder_layer import EncoderFamily, EncoderLayer
from voicebox.nn.rotary import rotate
from voicebox.nn.vocoder_parts import SnakeConv
from voicebox.nn.weights import Weights

TAPS, DILATIONS = 7, (1, 3, 9)
FAMILY = EncoderFamily(
    qkv=("self_attn.qkv",),
    out="self_attn.out_proj",
    up="ffn.0",
    down="ffn.3",
    norms=("self_attn.layer_norm", "norm"),
)


class FrameLayer(Block):
    """Its rotations are the stored ones: it was trained with their rounding."""

    def __init__(self, weights: Weights, sizes: CodecSizes) -> None:
        size, count = sizes.head_size, sizes.positions
        heads = sizes.width // size
        self.layer = EncoderLayer(weights, FAMILY, sizes.width, sizes.mlp_width, heads, size)
        self.rotations = weights.take("self_attn.rope_freqs", count, size // 2, 2)
        weights.ignore("self_attn._precomputed_mask", count, count)

    def __call__(self, x: Tensor, mask: Tensor) -> Tensor:
        cos, sin = self.rotations[: len(x)].unbind(2)
        tables = torch.cat([cos, cos], dim=1), torch.cat([-sin, sin], dim=1)

        def turn(heads: Tensor) -> Tensor:
            return rotate(torch.cat([heads[..., ::2], heads[..., 1::2]], dim=-1), *tables)

        return self.layer(x, mask, turn)


class ResidualUnit(Block):
    def __init__(self, weights: Weights, width: int, dilation: int) -> None:
        self.spread = snake_conv(weights / "block", 0, width, width, TAPS, dilation)
        self.mix = snake_conv(weights / "block", 2, width, width, 1)

    def __call__(self, x: Tensor) -> Tensor:
        return self.mix(self.spread(x), residual=x)


def snake_conv(
    sequence: Weights, index: int, inputs: int, outputs: int, taps: int, dilation: int = 1
) -> SnakeConv:
    """The activation at `index` of a sequence of layers, and the convolution after it."""
    alpha = sequence.take(f"{index}.alpha", 1, inputs, 1).flatten()
    return SnakeConv(alpha, sequence / (index + 1), outputs, taps, dilation)


def as_mask(is_seen: Tensor) -> Tensor:
    return torch.where(is_seen, 0, -torch.inf)
