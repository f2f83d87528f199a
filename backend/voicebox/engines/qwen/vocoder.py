"""From frames of codes to samples. It is causal throughout, so it decodes a few at a time."""

import math
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.qwen.codebooks import read_codebook
from voicebox.engines.qwen.config import VocoderConfig
from voicebox.nn.architecture import SCALED_LLAMA
from voicebox.nn.attention import Cache
from voicebox.nn.block import Block
from voicebox.nn.causal_conv import CausalUpsample, DepthwiseConv, History, causal_conv
from voicebox.nn.decoder import Decoder
from voicebox.nn.placement import Placed, Placement
from voicebox.nn.vocoder_parts import ConvNextMlp, Snake
from voicebox.nn.weights import Weights

TAPS, DILATIONS = 7, (1, 3, 9)
# The convolutions after the transformer reach back less than ten frames.
REACH_FRAMES = 10
CACHE_STEP_FRAMES = 256


def _snake(weights: Weights, width: int) -> Snake:
    return Snake(weights.take("alpha", width).exp(), weights.take("beta", width).exp())


class Dequantiser(Block):
    """Codes to the transformer's input."""

    def __init__(self, weights: Weights, config: VocoderConfig) -> None:
        size, width, half = config.codebook_size, config.codebook_dim, config.codebook_dim // 2
        tables, projections = [], []
        for name, count in (("rvq_first", 1), ("rvq_rest", config.num_quantizers - 1)):
            part = weights / "quantizer" / name
            part.ignore("input_proj.weight", half, width, 1)
            projections.append(part.take("output_proj.weight", width, half, 1)[:, :, 0])
            for n in range(count):
                book = part / f"vq.layers.{n}._codebook"
                tables.append(read_codebook(book, "embedding_sum", size, half))
        self.table, self.offsets = torch.cat(tables), torch.arange(len(tables)) * size
        self.widen = weights.linear_of(torch.cat(projections, dim=1))
        self.conv = causal_conv(weights / "pre_conv.conv", width, config.latent_dim, 3)
        outputs = {"pre_transformer.input_proj": config.hidden_size}
        self.narrow = weights.linear(config.latent_dim, outputs, bias=True)

    def __call__(self, frames: Tensor, history: History) -> Tensor:
        vectors = F.embedding(frames + self.offsets, self.table)
        x = self.widen(torch.cat([vectors[:, 0], vectors[:, 1:].sum(dim=1)], dim=1))
        return self.narrow(self.conv(x, history))


class ConvNextStage(Block):
    """An upsampling and a ConvNeXt block."""

    def __init__(self, weights: Weights, width: int, stride: int) -> None:
        self.upsample = CausalUpsample(weights / "0.conv", width, width, stride, stride)
        self.conv = DepthwiseConv(weights / "1.dwconv.conv", width, TAPS)
        self.mlp = ConvNextMlp(weights / 1, width, 4 * width)

    def __call__(self, x: Tensor, history: History) -> Tensor:
        x = self.upsample(x, history)
        return self.mlp(x, self.conv(x, history))


class Residual(Block):
    def __init__(self, weights: Weights, width: int, dilation: int) -> None:
        self.snakes = [_snake(weights / name, width) for name in ("act1", "act2")]
        self.wide = causal_conv(weights / "conv1.conv", width, width, TAPS, dilation)
        self.narrow = causal_conv(weights / "conv2.conv", width, width, 1)

    def __call__(self, x: Tensor, history: History) -> Tensor:
        inner = self.wide(self.snakes[0](x), history)
        return self.narrow(self.snakes[1](inner), history).add_(x)


class SnakeStage(Block):
    def __init__(self, weights: Weights, width: int, stride: int) -> None:
        self.snake = _snake(weights / 0, width)
        self.upsample = CausalUpsample(weights / "1.conv", width, width // 2, stride, 2 * stride)
        self.residuals = [
            Residual(weights / n, width // 2, dilation) for n, dilation in enumerate(DILATIONS, 2)
        ]

    def __call__(self, x: Tensor, history: History) -> Tensor:
        x = self.upsample(self.snake(x), history)
        for residual in self.residuals:
            x = residual(x, history)
        return x


@dataclass
class Past:
    """What the vocoder remembers of the frames so far."""

    cache: Cache
    history: History
    frames: int = 0


class Vocoder:
    def __init__(self, weights: Weights, config: VocoderConfig, placement: Placement) -> None:
        add, latent, width = placement.add, config.latent_dim, config.decoder_dim
        self.samples_per_frame = math.prod(config.upsampling_ratios + config.upsample_rates)
        self._dequantiser = add(Dequantiser(weights, config))
        inner, outer = weights / "pre_transformer", weights / "decoder"
        shape = config.architecture(SCALED_LLAMA, config.sliding_window)
        self.transformer = Decoder(inner, shape, placement)
        self._widen = add(inner.linear(config.hidden_size, {"output_proj": latent}, bias=True))
        self._stages: list[Placed[Any]] = [
            add(ConvNextStage(weights / "upsample" / n, latent, stride))
            for n, stride in enumerate(config.upsampling_ratios)
        ]
        self._stages.append(add(causal_conv(outer / "0.conv", latent, width, TAPS)))
        for n, stride in enumerate(config.upsample_rates, start=1):
            self._stages.append(add(SnakeStage(outer / n / "block", width, stride)))
            width //= 2
        self._snake = add(_snake(outer / (n + 1), width))
        self._last = add(causal_conv(outer / (n + 2) / "conv", width, 1, TAPS))

    def hear(self, frames: Tensor) -> Past:
        """The past after these frames, without the cost of all their samples."""
        past = self.resume(None)
        self._render(self._transform(frames, past)[-REACH_FRAMES:], past.history)
        return past

    def resume(self, past: Past | None) -> Past:
        """A past to go on from, which leaves the given one as it is."""
        if past is None:
            return Past(self.transformer.new_cache(CACHE_STEP_FRAMES), {})
        return Past(self._with_room(past, 0), dict(past.history), past.frames)

    def decode(self, frames: Tensor, past: Past) -> Tensor:
        return self._render(self._transform(frames, past), past.history)

    def _transform(self, frames: Tensor, past: Past) -> Tensor:
        if past.frames + len(frames) > past.cache.capacity:
            past.cache = self._with_room(past, len(frames))
        x = self._dequantiser.get()(frames, past.history)
        x = self.transformer.extend(x, past.cache, past.frames)
        past.frames += len(frames)
        return x

    def _with_room(self, past: Past, frames: int) -> Cache:
        cache = self.transformer.new_cache(past.frames + frames + CACHE_STEP_FRAMES)
        cache.begin_with(past.cache.contents[..., : past.frames, :])
        return cache

    def _render(self, x: Tensor, history: History) -> Tensor:
        x = self._widen.get()(x)
        for stage in self._stages:
            x = stage.get()(x, history)
        return self._last.get()(self._snake.get()(x), history)[:, 0].clamp(-1, 1)
