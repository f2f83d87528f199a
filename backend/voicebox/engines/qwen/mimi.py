"""From a recording to frames of codes: the encoder of the Mimi codec."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.qwen.codebooks import read_codebook
from voicebox.engines.qwen.config import MimiConfig
from voicebox.nn.architecture import MIMI
from voicebox.nn.decoder import Decoder
from voicebox.nn.placement import Placement
from voicebox.nn.weights import Weights

LAST_STRIDE = 2


class StridedConv:
    """Causal, over (channels, time). It pads the end to a whole stride."""

    def __init__(
        self, weights: Weights, inputs: int, outputs: int, taps: int, stride: int = 1,
        bias: bool = True,
    ) -> None:  # fmt: skip
        self.stride, self.reach = stride, taps - stride
        self.weight = weights.take("conv.weight", outputs, inputs, taps)
        self.bias = weights.take("conv.bias", outputs) if bias else None

    def __call__(self, x: Tensor, padding: str = "constant") -> Tensor:
        padded = F.pad(x, (self.reach, -x.shape[1] % self.stride), padding)
        return F.conv1d(padded, self.weight, self.bias, self.stride)


class Stage:
    def __init__(
        self, layers: Weights, index: int, width: int, stride: int, config: MimiConfig
    ) -> None:
        block, inner = layers / index / "block", width // config.compress
        self.squeeze = StridedConv(block / 1, width, inner, config.residual_kernel_size)
        self.widen = StridedConv(block / 3, inner, width, 1)
        self.shorten = StridedConv(layers / (index + 2), width, 2 * width, 2 * stride, stride)

    def __call__(self, x: Tensor) -> Tensor:
        return self.shorten(F.elu(x + self.widen(F.elu(self.squeeze(F.elu(x))))))


class Quantiser:
    """Each codebook takes what those before it left over."""

    def __init__(self, weights: Weights, config: MimiConfig, stored: int, used: int) -> None:
        size, width = config.codebook_size, config.codebook_dim
        self.projection = weights.take("input_proj.weight", width, config.hidden_size, 1)[:, :, 0]
        weights.ignore("output_proj.weight", config.hidden_size, width, 1)
        books = [weights / f"layers.{n}.codebook" for n in range(stored)]
        for book in books:
            book.ignore("initialized", 1)
        self.codebooks = [read_codebook(book, "embed_sum", size, width) for book in books][:used]

    def __call__(self, x: Tensor) -> list[Tensor]:
        left, codes = F.linear(x, self.projection), []
        for codebook in self.codebooks:
            codes.append(torch.cdist(left, codebook).argmin(dim=1))
            left = left - codebook[codes[-1]]
        return codes


class Mimi:
    def __init__(self, weights: Weights, config: MimiConfig, groups: int, placement: Placement):
        self._check_cancelled = placement.check_cancelled
        layers, width, hidden = weights / "encoder.layers", config.num_filters, config.hidden_size
        self._first = StridedConv(layers / 0, 1, width, config.kernel_size)
        self._stages = [
            Stage(layers, 1 + 3 * n, width << n, stride, config)
            for n, stride in enumerate(reversed(config.upsampling_ratios))
        ]
        count = len(self._stages)
        last = layers / (3 * count + 2)
        self._last = StridedConv(last, width << count, hidden, config.last_kernel_size)
        # The config names a window of 10 s, which the makers' package does not apply.
        shape = config.architecture(MIMI)
        self._transformer = Decoder(weights / "encoder_transformer", shape, placement)
        self._shorten = StridedConv(
            weights / "downsample", hidden, hidden, 2 * LAST_STRIDE, LAST_STRIDE, bias=False
        )
        sizes = {"semantic": (1, 1), "acoustic": (config.num_quantizers - 1, groups - 1)}
        self._quantisers = [
            Quantiser(weights / f"quantizer.{name}_residual_vector_quantizer", config, *counts)
            for name, counts in sizes.items()
        ]

    def latents(self, samples: Tensor) -> Tensor:
        x = self._first(samples[None])
        for stage in self._stages:
            self._check_cancelled()
            x = stage(x)
        x = self._last(F.elu(x)).T.contiguous()
        x = self._transformer.extend(x, self._transformer.new_cache(len(x)), 0)
        return self._shorten(x.T, "replicate").T

    def __call__(self, samples: Tensor) -> Tensor:
        x = self.latents(samples)
        return torch.stack([codes for part in self._quantisers for codes in part(x)], dim=1)
