"""From a recording to a vector for each frame. Weights are read as they are reached."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.tada.codec_parts import (
    DILATIONS,
    TAPS,
    FrameLayer,
    ResidualUnit,
    as_mask,
    snake_conv,
)
from voicebox.engines.tada.config import SAMPLES_PER_FRAME, CodecSizes
from voicebox.nn.norm import Norm
from voicebox.nn.vocoder_parts import Snake, StridedConv, normed_conv, normed_weight
from voicebox.nn.weights import Weights

PADDING_FRAMES = 2


def encode_frames(
    weights: Weights,
    sizes: CodecSizes,
    vector_size: int,
    samples: Tensor,
    token_frames: list[int],
    check_cancelled: Callable[[], None],
) -> Tensor:
    x = _downsampled(weights / "wav_encoder.block", sizes, samples, check_cancelled)
    marks = samples.new_zeros(len(x)).long()
    marks[token_frames] = 1
    x = x + weights.take("pos_emb.weight", 2, sizes.width)[marks]
    # A token's frame sees itself and the stretches on both sides; the others see their own stretch.
    stretches, is_token = marks.cumsum(0), marks.bool()
    behind = stretches[:, None] - stretches
    is_near = (behind == 0) | (is_token[:, None] & (behind == 1))
    mask = as_mask((is_near & ~is_token) | is_token.diag())
    transformer = weights / "local_attention_encoder"
    for n in range(sizes.layers):
        check_cancelled()
        x = FrameLayer(transformer / "layers" / n, sizes)(x, mask)
    x = Norm(transformer / "final_norm", sizes.width)(x)
    return weights.linear(sizes.width, {"hidden_linear": vector_size}, bias=True)(x)


def _downsampled(
    weights: Weights, sizes: CodecSizes, samples: Tensor, check_cancelled: Callable[[], None]
) -> Tensor:
    width, padded = sizes.conv_width, F.pad(samples, (0, PADDING_FRAMES * SAMPLES_PER_FRAME))
    x = normed_conv(weights / 0, 1, width, TAPS)(padded[:, None])
    for n, stride in enumerate(sizes.strides, start=1):
        stage = weights / n / "block"
        for index, dilation in enumerate(DILATIONS):
            check_cancelled()
            x = ResidualUnit(stage / index, width, dilation)(x)
        weight = normed_weight(stage / 4, 2 * width, width, 2 * stride)
        conv = StridedConv(
            stage, weight, stage.take("4.bias", 2 * width), stride, (stride + 1) // 2
        )
        x, width = conv(Snake.read(stage / 3, width)(x)), 2 * width
    return snake_conv(weights, len(sizes.strides) + 1, width, sizes.width, 3)(x)
