"""A Zipformer layer, over (rows, width). It scores its rows once and mixes them three times."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.luxtts.config import FlowConfig
from voicebox.nn.block import Block
from voicebox.nn.full_attention import FullAttention, by_position
from voicebox.nn.vocoder_parts import CentredDepthwise
from voicebox.nn.weights import Weights

SWOOSH_SLOPE = 0.08


@dataclass(frozen=True)
class Swoosh:
    """`softplus(x - knee) - slope x - offset`."""

    knee: float
    offset: float

    def __call__(self, x: Tensor) -> Tensor:
        return F.softplus(x - self.knee) - SWOOSH_SLOPE * x - self.offset


SWOOSH_LEFT, SWOOSH_RIGHT = Swoosh(4, 0.035), Swoosh(1, 0.313261687)


@dataclass(frozen=True)
class LayerSizes:
    width: int
    mlp_width: int
    heads: int
    taps: int
    config: FlowConfig


class SwooshLinear(Block):
    """Swoosh and a linear layer. Its input comes less the knee, and its bias has the constants."""

    def __init__(self, weights: Weights, swoosh: Swoosh, inputs: int, outputs: int) -> None:
        weight, bias = weights.take("weight", outputs, inputs), weights.take("bias", outputs)
        constant = SWOOSH_SLOPE * swoosh.knee + swoosh.offset
        self.linear = weights.linear_of(weight, bias - constant * weight.sum(dim=1))

    def __call__(self, shifted: Tensor) -> Tensor:
        return self.linear(F.softplus(shifted).sub_(shifted, alpha=SWOOSH_SLOPE))


class FeedForward(Block):
    def __init__(self, weights: Weights, width: int, inner: int) -> None:
        bias = weights.take("in_proj.bias", inner) - SWOOSH_LEFT.knee
        self.up = weights.linear_of(weights.take("in_proj.weight", inner, width), bias)
        self.down = SwooshLinear(weights / "out_proj", SWOOSH_LEFT, inner, width)

    def __call__(self, x: Tensor) -> Tensor:
        return self.down(self.up(x))


class ConvModule(Block):
    def __init__(self, weights: Weights, width: int, taps: int) -> None:
        self.up = weights.linear(width, {"in_proj": 2 * width}, bias=True)
        weight = weights.take("depthwise_conv.weight", width, 1, taps)
        bias = weights.take("depthwise_conv.bias", width) - SWOOSH_RIGHT.knee
        self.conv = CentredDepthwise(weight, bias)
        self.down = SwooshLinear(weights / "out_proj", SWOOSH_RIGHT, width, width)

    def __call__(self, x: Tensor, heard: int) -> Tensor:
        gated = F.glu(self.up(x))
        gated[heard:] = 0
        return self.down(self.conv(gated))


class Scorer(Block):
    def __init__(self, weights: Weights, sizes: LayerSizes) -> None:
        config, heads = sizes.config, sizes.heads
        self.sizes = [heads * config.query_head_dim] * 2 + [heads * config.pos_head_dim]
        self.project = weights.linear(sizes.width, {"in_proj": sum(self.sizes)}, bias=True)
        self.place = weights.linear(config.pos_dim, {"linear_pos": self.sizes[-1]})
        self.attention = FullAttention(weights, heads)

    def __call__(self, x: Tensor, distances: Tensor, heard: int) -> list[Tensor]:
        """Each head's shares, over the first `heard` rows."""
        split, product = self.attention.split, self.attention.product
        parts = [*self.project(x).split(self.sizes, dim=1), self.place(distances)]
        shares = []
        for query, key, asking, placed in zip(*(split(p).contiguous() for p in parts), strict=True):
            scores = product(query, key[:heard])
            scores += by_position(product(asking, placed))[:, :heard]
            shares.append(torch.softmax(scores, 1, out=scores))
        return shares


class Mixer(Block):
    def __init__(self, weights: Weights, sizes: LayerSizes) -> None:
        inner = sizes.heads * sizes.config.value_head_dim
        self.up = weights.linear(sizes.width, {"in_proj": inner}, bias=True)
        self.down = weights.linear(inner, {"out_proj": sizes.width}, bias=True)
        self.attention = FullAttention(weights, sizes.heads)

    def __call__(self, x: Tensor, shares: list[Tensor]) -> Tensor:
        values = self.attention.split(self.up(x)[: shares[0].shape[1]]).contiguous()
        mixed = [self.attention.product(s, v.T) for s, v in zip(shares, values, strict=True)]
        return self.down(torch.cat(mixed, dim=1))


class GatedMixer(Block):
    def __init__(self, weights: Weights, width: int) -> None:
        inner = 3 * width // 4
        self.up = weights.linear(width, {"in_proj": 3 * inner}, bias=True)
        self.down = weights.linear(inner, {"out_proj": width}, bias=True)
        self.attention = FullAttention(weights, heads=1)

    def __call__(self, x: Tensor, shares: Tensor) -> Tensor:
        before, values, after = self.up(x).chunk(3, dim=1)
        gated = before.contiguous().tanh_().mul_(values)[: shares.shape[1]]
        return self.down(self.attention.product(shares, gated.T).mul_(after))


class Layer(Block):
    def __init__(self, weights: Weights, sizes: LayerSizes) -> None:
        width = sizes.width
        self.score = Scorer(weights / "self_attn_weights", sizes)
        self.gated_mixer = GatedMixer(weights / "nonlin_attention", width)
        self.mixers = [Mixer(weights / f"self_attn{n}", sizes) for n in (1, 2)]
        self.convs = [ConvModule(weights / f"conv_module{n}", width, sizes.taps) for n in (1, 2)]
        self.feeds = [
            FeedForward(weights / f"feed_forward{n}", width, sizes.mlp_width * (n + 2) // 4)
            for n in (1, 2, 3)
        ]
        self.middle_share, self.last_share = (
            weights.take(f"{name}.bypass_scale", width) for name in ("bypass_mid", "bypass")
        )
        self.centre = weights.take("norm.bias", width)
        self.gain = weights.take("norm.log_scale").exp()

    def __call__(
        self, start: Tensor, distances: Tensor, time: Tensor | float, heard: int
    ) -> Tensor:
        shares = self.score(start, distances, heard)
        x = start + time
        x += self.feeds[0](x)
        x += self.gated_mixer(x, shares[0])
        x = start.lerp(self._half(0, x, shares, time, heard), self.middle_share)
        x = self._half(1, x, shares, time, heard)
        x *= (x - self.centre).square_().mean(dim=1, keepdim=True).rsqrt_() * self.gain
        return start.lerp(x, self.last_share)

    def _half(
        self, index: int, x: Tensor, shares: list[Tensor], time: Tensor | float, heard: int
    ) -> Tensor:
        x += self.mixers[index](x, shares).add_(time)
        x += self.convs[index](x, heard)
        return x.add_(self.feeds[index + 1](x))
