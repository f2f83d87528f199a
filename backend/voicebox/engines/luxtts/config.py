"""LuxTTS's two configurations."""

from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

Arguments = TypeVar("Arguments")

MEL_RATE, RATE = 24_000, 48_000
MEL_WINDOW, MEL_HOP = 1024, 256
# The flow works on log-mels times this.
MEL_SCALE = 0.1


class FlowConfig(BaseModel):
    model_config = ConfigDict(extra="forbid")

    fm_decoder_downsampling_factor: list[int]
    fm_decoder_num_layers: list[int]
    fm_decoder_cnn_module_kernel: list[int]
    fm_decoder_feedforward_dim: int
    fm_decoder_num_heads: int
    fm_decoder_dim: int
    text_encoder_num_layers: int
    text_encoder_feedforward_dim: int
    text_encoder_cnn_module_kernel: int
    text_encoder_num_heads: int
    text_encoder_dim: int
    query_head_dim: int
    value_head_dim: int
    pos_head_dim: int
    pos_dim: int
    time_embed_dim: int
    text_embed_dim: int
    feat_dim: int


class Features(BaseModel):
    sampling_rate: Literal[24_000]
    type: Literal["vocos"] = "vocos"


class ModelConfig(BaseModel):
    model: FlowConfig
    feature: Features


class Part(BaseModel, Generic[Arguments]):
    init_args: Arguments


class BackboneConfig(BaseModel):
    input_channels: int
    dim: int
    intermediate_dim: int
    num_layers: int


class HeadConfig(BaseModel):
    n_fft: int
    hop_length: Literal[256]
    padding: Literal["center"]


class UpsamplerConfig(BaseModel):
    upsample_factors: list[int]
    kernel_sizes: list[int]


class VocoderConfig(BaseModel):
    backbone: Part[BackboneConfig]
    head: Part[HeadConfig]
    head_48k: Part[HeadConfig]
    upsampler: Part[UpsamplerConfig]
