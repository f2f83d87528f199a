"""Chatterbox is published without a configuration, so its checkpoints give the dimensions."""

from dataclasses import dataclass
from typing import Self

from voicebox.engines.checkpoint import Checkpoint

RATE, LISTENING_RATE = 24_000, 16_000
TOKENS_PER_SECOND, FRAMES_PER_TOKEN = 25, 2
SAMPLES_PER_TOKEN = RATE // TOKENS_PER_SECOND
CODES = 3**8
MEL_BANDS = 80
HEAD_SIZE = 64
MLP_GROWTH = 4
VOICE_VECTOR_SIZE, TIMBRE_SIZE = 256, 192


@dataclass(frozen=True)
class T3Sizes:
    layers: int
    width: int
    text_tokens: int

    @classmethod
    def of(cls, checkpoint: Checkpoint, layers: str) -> Self:
        text_table = checkpoint.shape("text_emb.weight")
        return cls(checkpoint.layers(f"tfmr.{layers}."), text_table[-1], text_table[0])


@dataclass(frozen=True)
class S3GenSizes:
    tokenizer_layers: int
    tokenizer_width: int
    campplus_growth: int
    conformer_layers: int
    conformer_width: int
    estimator_middle_stages: int
    estimator_stage_layers: int
    estimator_width: int
    estimator_heads: int
    vocoder_width: int

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        def outputs(layer: str) -> int:
            return checkpoint.shape(layer)[0]

        first_stage = "flow.decoder.estimator.down_blocks.0"
        return cls(
            checkpoint.layers("tokenizer.encoder.blocks."),
            outputs("tokenizer.encoder.conv1.bias"),
            outputs("speaker_encoder.xvector.block1.tdnnd1.cam_layer.linear2.bias"),
            checkpoint.layers("flow.encoder.encoders."),
            outputs("flow.encoder.after_norm.bias"),
            checkpoint.layers("flow.decoder.estimator.mid_blocks."),
            checkpoint.layers(f"{first_stage}.1."),
            outputs(f"{first_stage}.2.bias"),
            outputs(f"{first_stage}.1.0.attn1.to_q.weight") // HEAD_SIZE,
            outputs("mel2wav.conv_pre.bias"),
        )
