"""The flow's velocity, over (sequences, frames, channels). Most of S3Gen's time goes here."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.chatterbox.sizes import HEAD_SIZE, MEL_BANDS, MLP_GROWTH, S3GenSizes
from voicebox.nn.block import Block
from voicebox.nn.causal_conv import causal_conv
from voicebox.nn.encoder_layer import EncoderFamily, EncoderLayer
from voicebox.nn.flow import SLOWEST_WAVE
from voicebox.nn.norm import Norm
from voicebox.nn.placement import Placement
from voicebox.nn.weights import Weights

# The noisy mels, the sketch, the timbre and the recording's mels.
INPUTS = 4 * MEL_BANDS
TIME_GROWTH, TIME_SCALE = 4, 1000
FAMILY = EncoderFamily(
    qkv=("attn1.to_q", "attn1.to_k", "attn1.to_v"),
    out="attn1.to_out.0",
    up="ff.net.0.proj",
    down="ff.net.2",
    norms=("norm1", "norm3"),
    norms_first=True,
    qkv_biases=False,
)


class Clock(Block):
    """Embeds a step's start. A model of mean velocities reads its end too."""

    def __init__(self, weights: Weights, width: int, is_mean: bool) -> None:
        self.widen = weights.linear(INPUTS, {"time_mlp.linear_1": width}, bias=True)
        self.finish = weights.linear(width, {"time_mlp.linear_2": width}, bias=True)
        self.mix = weights.linear(2 * width, {"time_embed_mixer": width}) if is_mean else None

    @staticmethod
    def waves(now: float, later: float) -> Tensor:
        count = INPUTS // 2
        rates = (torch.arange(count) * (-math.log(SLOWEST_WAVE) / (count - 1))).exp()
        angles = torch.outer(TIME_SCALE * torch.tensor([now, later]), rates)
        return torch.cat([angles.sin(), angles.cos()], dim=1)

    def __call__(self, waves: Tensor) -> Tensor:
        both = self.finish(F.silu(self.widen(waves)))
        return F.mish(self.mix(both.view(1, -1)) if self.mix else both[:1])


class NormedConv(Block):
    def __init__(self, weights: Weights, inputs: int, width: int) -> None:
        self.conv = causal_conv(weights / "block.0", inputs, width, 3)
        self.norm = Norm(weights / "block.2", width)

    def __call__(self, x: Tensor) -> Tensor:
        return F.mish(self.norm(self.conv(x)), inplace=True)


class Stage(Block):
    def __init__(self, weights: Weights, inputs: int, sizes: S3GenSizes) -> None:
        width, heads, convs = sizes.estimator_width, sizes.estimator_heads, weights / 0
        self.first = NormedConv(convs / "block1", inputs, width)
        self.second = NormedConv(convs / "block2", width, width)
        self.timed = convs.linear(TIME_GROWTH * width, {"mlp.1": width}, bias=True)
        self.shortcut = causal_conv(convs / "res_conv", inputs, width, 1)
        self.layers = [
            EncoderLayer(weights / 1 / n, FAMILY, width, MLP_GROWTH * width, heads, HEAD_SIZE)
            for n in range(sizes.estimator_stage_layers)
        ]

    def __call__(self, x: Tensor, time: Tensor) -> Tensor:
        x = self.second(self.first(x).add_(self.timed(time))).add_(self.shortcut(x))
        for layer in self.layers:
            x = layer(x)
        return x


class Estimator:
    def __init__(
        self, weights: Weights, sizes: S3GenSizes, is_mean: bool, placement: Placement
    ) -> None:
        width, add, self._put = sizes.estimator_width, placement.add, placement.device.put
        down, middle, up = (
            weights / name for name in ("down_blocks.0", "mid_blocks", "up_blocks.0")
        )
        self._clock = add(Clock(weights, TIME_GROWTH * width, is_mean))
        self._down, self._up = add(Stage(down, INPUTS, sizes)), add(Stage(up, 2 * width, sizes))
        self._middle = [
            add(Stage(middle / n, width, sizes)) for n in range(sizes.estimator_middle_stages)
        ]
        self._after_down, self._after_up = (
            add(causal_conv(stage / 2, width, width, 3)) for stage in (down, up)
        )
        self._last = add(NormedConv(weights / "final_block", width, width))
        self._narrow = add(causal_conv(weights / "final_proj", width, MEL_BANDS, 1))

    def __call__(self, x: Tensor, now: float, later: float) -> Tensor:
        time = self._clock.get()(self._put(Clock.waves(now, later)))
        early = self._down.get()(x, time)
        x = self._after_down.get()(early)
        for stage in self._middle:
            x = stage.get()(x, time)
        x = self._after_up.get()(self._up.get()(torch.cat([x, early], dim=2), time))
        return self._narrow.get()(self._last.get()(x))
