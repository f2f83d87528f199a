"""From a vector for each token, and the gaps between them, to samples."""

from itertools import accumulate

import torch
from torch import Tensor

from voicebox.engines.tada.codec_parts import (
    DILATIONS,
    TAPS,
    FrameLayer,
    ResidualUnit,
    as_mask,
    snake_conv,
)
from voicebox.engines.tada.config import CodecSizes
from voicebox.nn.block import Block
from voicebox.nn.norm import Norm
from voicebox.nn.placement import Placement
from voicebox.nn.vocoder_parts import Snake, normed_conv, normed_upsample
from voicebox.nn.weights import Weights


class Opening(Block):
    def __init__(self, weights: Weights, sizes: CodecSizes) -> None:
        self.norm = Norm(weights / "local_attention_decoder.final_norm", sizes.width)
        self.conv = normed_conv(
            weights / "wav_decoder.model.0", sizes.width, sizes.conv_width, TAPS
        )

    def __call__(self, x: Tensor) -> Tensor:
        return self.conv(self.norm(x))


class Rise(Block):
    def __init__(self, weights: Weights, width: int, stride: int) -> None:
        self.snake = Snake.read(weights / 0, 2 * width)
        self.upsample = normed_upsample(weights / 1, 2 * width, width, stride, 2 * stride)

    def __call__(self, x: Tensor) -> Tensor:
        return self.upsample(x, self.snake)


class CodecDecoder:
    def __init__(
        self, weights: Weights, sizes: CodecSizes, vector_size: int, placement: Placement
    ) -> None:
        add, self._put, convs = placement.add, placement.device.put, weights / "wav_decoder.model"
        self._widen = add(weights.linear(vector_size, {"decoder_proj": sizes.width}, bias=True))
        layers = weights / "local_attention_decoder.layers"
        self._layers = [add(FrameLayer(layers / n, sizes)) for n in range(sizes.layers)]
        self._opening, self._stages, width = add(Opening(weights, sizes)), [], sizes.conv_width
        for n, stride in enumerate(sizes.strides, start=1):
            stage, width = convs / n / "block", width // 2
            units = [add(ResidualUnit(stage / i, width, d)) for i, d in enumerate(DILATIONS, 2)]
            self._stages.append((add(Rise(stage, width, stride)), units))
        self._last = add(snake_conv(convs, len(sizes.strides) + 1, width, 1, TAPS))

    def __call__(self, vectors: Tensor, gaps: list[int]) -> Tensor:
        """A gap runs from the frame of one token to that of the next. The last is repeated."""
        ends = torch.tensor(list(accumulate(max(gap, 1) for gap in gaps)))
        frames = torch.zeros(frame_count(gaps), vectors.shape[1]).index_copy_(0, ends - 1, vectors)
        # A frame sees those that lead to its token, and those that led to the one before.
        tokens = torch.bucketize(torch.arange(len(frames)), ends, right=True)
        behind = tokens[:, None] - tokens
        x = self._widen.get()(self._put(frames))
        mask = self._put(as_mask((behind >= 0) & (behind <= 1)))
        for layer in self._layers:
            x = layer.get()(x, mask)
        x = self._opening.get()(x)
        for rise, units in self._stages:
            x = rise.get()(x)
            for unit in units:
                x = unit.get()(x)
        return self._last.get()(x).flatten().tanh().cpu()


def frame_count(gaps: list[int]) -> int:
    return sum(max(gap, 1) for gap in gaps) + gaps[-1]
