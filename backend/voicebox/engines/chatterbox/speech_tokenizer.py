"""From a recording to speech tokens: each is eight numbers, rounded to three levels."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.chatterbox.sizes import HEAD_SIZE, MLP_GROWTH, S3GenSizes
from voicebox.nn.block import Block
from voicebox.nn.full_attention import FullAttention
from voicebox.nn.mel import power_spectrogram
from voicebox.nn.norm import Norm
from voicebox.nn.placement import Placement
from voicebox.nn.rotary import rotate, rotations
from voicebox.nn.weights import Weights

BANDS, WINDOW, HOP = 128, 400, 160
POWER_FLOOR, DECADES_BELOW_PEAK = 1e-10, 8
MEMORY_TAPS = 31
ROPE_THETA = 1e4
DIGITS, LEVELS, SHRINK = 8, 3, 0.999


class Layer(Block):
    """Beside attention, each value is mixed with its neighbours in time."""

    def __init__(self, weights: Weights, width: int) -> None:
        self.norms = [Norm(weights / name, width) for name in ("attn_ln", "mlp_ln")]
        self.qkv = [
            weights.linear(width, {f"attn.{name}": width}, bias=name != "key")
            for name in ("query", "key", "value")
        ]
        self.attention = FullAttention(weights, width // HEAD_SIZE)
        self.memory = weights.take("attn.fsmn_block.weight", width, 1, MEMORY_TAPS)
        self.out = weights.linear(width, {"attn.out": width}, bias=True)
        self.up = weights.linear(width, {"mlp.0": MLP_GROWTH * width}, bias=True)
        self.down = weights.linear(MLP_GROWTH * width, {"mlp.2": width}, bias=True)

    def __call__(self, x: Tensor, rotation: Tensor) -> Tensor:
        normed, split = self.norms[0](x), self.attention.split
        queries, keys, values = (linear(normed) for linear in self.qkv)
        queries, keys = (rotate(split(part), *rotation) for part in (queries, keys))
        nearby = F.conv1d(values.T, self.memory, padding="same", groups=len(self.memory)).T
        x = x + self.out(self.attention(queries, keys, split(values))) + nearby + values
        return x + self.down(F.gelu(self.up(self.norms[1](x))))


class SpeechTokenizer:
    def __init__(self, weights: Weights, sizes: S3GenSizes, placement: Placement) -> None:
        width, encoder = sizes.tokenizer_width, weights / "encoder"
        self._filters = weights.take("_mel_filters", BANDS, WINDOW // 2 + 1)
        self._window = weights.take("window", WINDOW)
        self._halvers = [
            (encoder.take(f"{name}.weight", width, inputs, 3), encoder.take(f"{name}.bias", width))
            for name, inputs in (("conv1", BANDS), ("conv2", width))
        ]
        self._layers = [
            placement.add(Layer(encoder / "blocks" / n, width))
            for n in range(sizes.tokenizer_layers)
        ]
        self._narrow = weights.linear(width, {"quantizer._codebook.project_down": DIGITS}, True)

    def features(self, samples: Tensor) -> Tensor:
        mels = self._filters @ power_spectrogram(samples, self._window, HOP)[:, :-1]
        decades = mels.clamp(min=POWER_FLOOR).log10()
        return decades.clamp(min=decades.max() - DECADES_BELOW_PEAK) / 4 + 1

    def states(self, samples: Tensor) -> Tensor:
        x = self.features(samples)
        for weight, bias in self._halvers:
            x = F.gelu(F.conv1d(x, weight, bias, stride=2, padding=1))
        x, rotation = x.T, rotations(x.shape[1], HEAD_SIZE, ROPE_THETA)
        for layer in self._layers:
            x = layer.get()(x, rotation)
        return x

    def __call__(self, samples: Tensor) -> Tensor:
        digits = (self._narrow(self.states(samples)).tanh() * SHRINK).round().long() + 1
        return (digits * LEVELS ** torch.arange(DIGITS)).sum(dim=1)
