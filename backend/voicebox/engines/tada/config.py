"""The sizes of a TADA model, from its configurations and its codec's own shapes."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

from pydantic import BaseModel

from voicebox.engines.checkpoint import Checkpoint
from voicebox.engines.transformer_config import Transformer
from voicebox.nn.architecture import LLAMA, Architecture, RopeStretch

RATE, FRAMES_PER_SECOND = 24_000, 50
SAMPLES_PER_FRAME = RATE // FRAMES_PER_SECOND


class RopeScaling(BaseModel):
    rope_type: Literal["llama3"]
    factor: float
    low_freq_factor: float
    high_freq_factor: float
    original_max_position_embeddings: int


class ModelConfig(Transformer):
    """The defaults are those of the makers' class."""

    vocab_size: int
    rope_scaling: RopeScaling
    acoustic_dim: int = 512
    acoustic_mean: float = 0
    acoustic_std: float = 1.5
    num_time_classes: int = 1024
    shift_acoustic: int = 5
    head_layers: int = 4
    head_ffn_ratio: float = 3
    hidden_act: Literal["silu"] = "silu"
    diffusion_head_type: Literal["vibevoice"] = "vibevoice"
    bottleneck_dim: None = None

    @property
    def gap_bits(self) -> int:
        return math.ceil(math.log2(self.num_time_classes))

    @property
    def backbone(self) -> Architecture:
        rope = self.rope_scaling
        stretch = RopeStretch(
            rope.factor,
            rope.original_max_position_embeddings,
            rope.low_freq_factor,
            rope.high_freq_factor,
        )
        return replace(self.architecture(LLAMA), rope_stretch=stretch)


class EncoderConfig(BaseModel):
    std: float = 0.5
    acoustic_mean: float = 0
    acoustic_std: float = 1.5
    dist_type: Literal["fixed"] = "fixed"
    block_attention: Literal["v2"] = "v2"


@dataclass(frozen=True)
class CodecSizes:
    """Of the encoder or of the decoder."""

    layers: int
    width: int
    mlp_width: int
    head_size: int
    positions: int
    conv_width: int  # Of its first convolution.
    strides: tuple[int, ...]

    @classmethod
    def of(cls, checkpoint: Checkpoint, side: Literal["encoder", "decoder"]) -> Self:
        layers = f"local_attention_{side}.layers."
        convs, resampler = (
            ("wav_encoder.block", 4) if side == "encoder" else ("wav_decoder.model", 1)
        )
        stages = range(1, checkpoint.layers(f"{convs}.") - 2)
        kernels = (
            f"{convs}.{n}.block.{resampler}.parametrizations.weight.original1" for n in stages
        )
        positions, pairs, *_ = checkpoint.shape(f"{layers}0.self_attn.rope_freqs")
        return cls(
            checkpoint.layers(layers),
            checkpoint.shape(f"{layers}0.norm.bias")[0],
            checkpoint.shape(f"{layers}0.ffn.0.bias")[0],
            2 * pairs,
            positions,
            checkpoint.shape(f"{convs}.0.bias")[0],
            tuple(checkpoint.shape(kernel)[-1] // 2 for kernel in kernels),
        )
