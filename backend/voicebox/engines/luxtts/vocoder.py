"""From mels to samples at 48 kHz. One head makes the sound below 12 kHz, and another that above."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.luxtts.config import MEL_RATE, MEL_WINDOW, RATE, HeadConfig, VocoderConfig
from voicebox.nn.block import Block
from voicebox.nn.norm import Norm
from voicebox.nn.placement import Placement
from voicebox.nn.resample import sinc_resample
from voicebox.nn.vocoder_parts import CentredDepthwise, ConvNextMlp, Snake, Upsample, plain_conv
from voicebox.nn.weights import Weights

TAPS, EPSILON, NORM_GROUPS = 7, 1e-6, 32
MAX_MAGNITUDE = 100
CROSSOVER_HZ, CROSSOVER_BINS = 12_000, 8


class ConvNext(Block):
    def __init__(self, weights: Weights, width: int, inner: int) -> None:
        weight = weights.take("dwconv.weight", width, 1, TAPS)
        self.conv = CentredDepthwise(weight, weights.take("dwconv.bias", width))
        self.mlp = ConvNextMlp(weights, width, inner)

    def __call__(self, x: Tensor) -> Tensor:
        return self.mlp(x, self.conv(x))


class Backbone(Block):
    def __init__(self, weights: Weights, config: VocoderConfig) -> None:
        own = config.backbone.init_args
        self.embed = plain_conv(weights / "embed", own.input_channels, own.dim, TAPS)
        self.norms = [Norm(weights / n, own.dim, EPSILON) for n in ("norm", "final_layer_norm")]
        self.layers = [
            ConvNext(weights / "convnext" / n, own.dim, own.intermediate_dim)
            for n in range(own.num_layers)
        ]

    def __call__(self, mels: Tensor) -> Tensor:
        x = self.norms[0](self.embed(mels))
        for layer in self.layers:
            x = layer(x)
        return self.norms[1](x)


class GroupedConv(Block):
    """A norm over the whole clip, Snake and a convolution."""

    def __init__(self, weights: Weights, number: int, width: int) -> None:
        self.affine = [weights.take(f"norm{number}.{part}", width) for part in ("weight", "bias")]
        self.snake = Snake.read(weights / f"snake{number}", width)
        self.conv = plain_conv(weights / f"conv{number}", width, width, 3)

    def __call__(self, x: Tensor) -> Tensor:
        normed = F.group_norm(x.T[None], NORM_GROUPS, self.affine[0], self.affine[1], EPSILON)
        return self.conv(normed[0].T.contiguous(), self.snake)


class Rise(Block):
    def __init__(self, weights: Weights, index: int, width: int, stride: int, taps: int) -> None:
        layer = weights / "upsample_layers" / index
        weight, bias = layer.take("weight", 2 * width, width, taps), layer.take("bias", width)
        self.upsample = Upsample(weights.format, weight, bias, stride, (taps - stride) // 2)
        self.convs = [GroupedConv(weights / "resnet_blocks" / index, n, width) for n in (1, 2)]

    def __call__(self, x: Tensor) -> Tensor:
        x = self.upsample(x)
        return x + self.convs[1](self.convs[0](x))


class Doubler(Block):
    def __init__(self, weights: Weights, config: VocoderConfig) -> None:
        width, own = config.backbone.init_args.dim, config.upsampler.init_args
        stages = enumerate(zip(own.upsample_factors, own.kernel_sizes, strict=True))
        self.rises = [Rise(weights, n, width >> n + 1, *sizes) for n, sizes in stages]
        self.widen = weights.linear(width >> len(self.rises), {"out_proj": width}, bias=True)
        self.snake = Snake.read(weights / "final_snake", width)

    def __call__(self, x: Tensor) -> Tensor:
        for rise in self.rises:
            x = rise(x)
        return self.snake(self.widen(x))


class Head:
    def __init__(
        self, weights: Weights, width: int, config: HeadConfig, placement: Placement
    ) -> None:
        self._hop, self._window = config.hop_length, weights.take("istft.window", config.n_fft)
        self._spectrum = placement.add(weights.linear(width, {"out": config.n_fft + 2}, bias=True))

    def __call__(self, x: Tensor) -> Tensor:
        log_magnitude, phase = self._spectrum.get()(x).cpu().T.chunk(2)
        spectrum = torch.polar(log_magnitude.exp().clamp(max=MAX_MAGNITUDE), phase)
        return torch.istft(spectrum, len(self._window), self._hop, window=self._window)


class Vocoder:
    def __init__(self, weights: Weights, config: VocoderConfig, placement: Placement) -> None:
        own, mel = config.backbone.init_args, weights / "feature_extractor.mel_spec"
        mel.ignore("spectrogram.window", MEL_WINDOW)
        mel.ignore("mel_scale.fb", MEL_WINDOW // 2 + 1, own.input_channels)
        self._backbone = placement.add(Backbone(weights / "backbone", config))
        self._doubler = placement.add(Doubler(weights / "upsampler", config))
        self._low = Head(weights / "head", own.dim, config.head.init_args, placement)
        self._high = Head(weights / "head_48k", own.dim, config.head_48k.init_args, placement)

    def __call__(self, mels: Tensor) -> Tensor:
        x = self._backbone.get()(mels)
        low = sinc_resample(self._low(x), MEL_RATE, RATE)
        high = self._high(self._doubler.get()(x))[: len(low)]
        lows, highs = torch.fft.rfft(torch.stack([low, high]))
        first = len(lows) * CROSSOVER_HZ // (RATE // 2) - CROSSOVER_BINS // 2
        rise = ((torch.arange(len(lows)) - first) / (CROSSOVER_BINS - 1)).clamp(0, 1)
        mixed = lows + (highs - lows) * rise.square() * (3 - 2 * rise)
        return torch.clamp(torch.fft.irfft(mixed, len(low)), -1, 1)
