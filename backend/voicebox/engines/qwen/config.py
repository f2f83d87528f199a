"""The published JSON files, of which only what decides the result is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from voicebox.engines.config_file import read_config_file
from voicebox.engines.transformer_config import Transformer
from voicebox.nn.sampling import Sampler


class PredictorConfig(Transformer):
    vocab_size: int


class TalkerConfig(Transformer):
    code_predictor_config: PredictorConfig
    vocab_size: int
    text_vocab_size: int
    text_hidden_size: int
    num_code_groups: int
    codec_bos_id: int
    codec_eos_token_id: int
    codec_pad_id: int
    codec_think_id: int
    codec_think_bos_id: int
    codec_think_eos_id: int
    codec_language_id: dict[str, int]
    spk_id: dict[str, int]
    spk_is_dialect: dict[str, str | Literal[False]]


class SpeakerConfig(BaseModel):
    """The published files leave all but the first to these defaults."""

    enc_dim: int
    mel_dim: int = 128
    enc_channels: tuple[int, ...] = (512, 512, 512, 512, 1536)
    enc_kernel_sizes: tuple[int, ...] = (5, 3, 3, 3, 1)
    enc_dilations: tuple[int, ...] = (1, 2, 3, 4, 1)
    enc_attention_channels: int = 128
    enc_res2net_scale: int = 8
    enc_se_channels: int = 128


class ModelConfig(BaseModel):
    talker_config: TalkerConfig
    speaker_encoder_config: SpeakerConfig | None = None
    tts_model_type: Literal["base", "custom_voice", "voice_design"]
    im_start_token_id: int
    im_end_token_id: int
    tts_bos_token_id: int
    tts_eos_token_id: int
    tts_pad_token_id: int


class VocoderConfig(Transformer):
    sliding_window: int
    codebook_size: int
    codebook_dim: int
    num_quantizers: int
    latent_dim: int
    decoder_dim: int
    upsampling_ratios: tuple[int, ...]
    upsample_rates: tuple[int, ...]


class MimiConfig(Transformer):
    num_filters: int
    kernel_size: int
    residual_kernel_size: int
    last_kernel_size: int
    compress: int
    upsampling_ratios: tuple[int, ...]
    codebook_size: int
    codebook_dim: int
    num_quantizers: int


class CodecConfig(BaseModel):
    decoder_config: VocoderConfig
    encoder_config: MimiConfig
    output_sample_rate: int


class GenerationConfig(BaseModel):
    temperature: float
    top_k: int
    top_p: float
    repetition_penalty: float
    subtalker_temperature: float
    subtalker_top_k: int
    subtalker_top_p: float

    @property
    def talker(self) -> Sampler:
        return Sampler(self.temperature, self.top_k, self.top_p, self.repetition_penalty)

    @property
    def predictor(self) -> Sampler:
        return Sampler(self.subtalker_temperature, self.subtalker_top_k, self.subtalker_top_p)


@dataclass(frozen=True)
class Config:
    model: ModelConfig
    codec: CodecConfig
    generation: GenerationConfig


def read_config(folder: Path) -> Config:
    return Config(
        read_config_file(folder / "config.json", ModelConfig),
        read_config_file(folder / "speech_tokenizer/config.json", CodecConfig),
        read_config_file(folder / "generation_config.json", GenerationConfig),
    )
