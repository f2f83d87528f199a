"""A folder for any of the five Qwen3-TTS models, which their makers' package loads too."""

from dataclasses import dataclass

import torch

from stand_ins.bpe import write_bpe
from stand_ins.files import transformer, write_files
from stand_ins.tensors import Inventory, on_processor, write_checkpoint
from voicebox.engines.qwen.config import read_config
from voicebox.engines.qwen.network import Network
from voicebox.engines.qwen.prompt import LANGUAGE_NAMES
from voicebox.models.qwen import QWEN_CUSTOM_VOICE
from voicebox.nn.formats import FLOAT32

KINDS = {"Base": "base", "CustomVoice": "custom_voice", "VoiceDesign": "voice_design"}
WORD_TOKENS, CODES = 151_643, 2048
CONTROL_TOKENS = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")
END = CODES + 102


@dataclass(frozen=True)
class Sizes:
    talker: tuple  # Layers, width, MLP width, heads, heads of keys and head size.
    predictor: tuple
    vocoder: tuple
    mimi: tuple
    text_width: int
    codec_width: int
    vocoder_width: int
    mimi_filters: int
    speaker: dict


def sizes_of(model, published):
    wider = 2 if model.size == "1.7B" else 1
    if published:
        return Sizes(
            talker=(28, 1024 * wider, 3072 * wider, 16, 8, 128),
            predictor=(5, 1024, 3072, 16, 8, 128),
            vocoder=(8, 512, 1024, 16, 16, 64),
            mimi=(8, 512, 2048, 8, 8, 64),
            text_width=2048, codec_width=512, vocoder_width=1536, mimi_filters=64, speaker={},
        )  # fmt: skip
    return Sizes(
        talker=(3, 32 * wider, 48, 4, 2, 128),
        predictor=(2, 32, 48, 4, 2, 16),
        vocoder=(2, 16, 24, 2, 2, 16),
        mimi=(2, 16, 24, 2, 2, 8),
        text_width=8, codec_width=16, vocoder_width=64, mimi_filters=2,
        speaker={"enc_channels": [16] * 4 + [48], "enc_se_channels": 8},
    )  # fmt: skip


def write(model, folder, published=False, ends=True):
    """If it `ends`, a take lasts a few seconds, whatever its text."""

    def adjust(name, tensor):
        if name == "talker.codec_head.weight":
            tensor[END] *= 3 * ends
        if name.endswith("conv2.conv.weight") or name == "decoder.decoder.6.conv.weight":
            tensor *= 0.1  # Keeps the samples from the clamp, which would hide their errors.
        if name == "decoder.decoder.6.conv.bias":
            tensor *= 0.1
        return tensor

    write_configs(model, folder, published)
    _write_tokenizer(folder)
    talker, codec = inventories(folder)
    for file, inventory, dtype in (
        ("model.safetensors", talker, torch.bfloat16),
        ("speech_tokenizer/model.safetensors", codec, torch.float32),
    ):
        write_checkpoint(folder / file, inventory, dtype, adjust, metadata={"format": "pt"})


def inventories(folder):
    talker, codec = Inventory(), Inventory()
    Network(read_config(folder), talker, codec, FLOAT32, on_processor())
    return talker, codec


def write_configs(model, folder, published):
    sizes, sampling = sizes_of(model, published), {"temperature": 0.9, "top_k": 50, "top_p": 1.0}
    files = {
        "config.json": _model_config(model, sizes),
        "speech_tokenizer/config.json": _codec_config(sizes),
        "generation_config.json": {
            **sampling,
            **{f"subtalker_{name}": value for name, value in sampling.items()},
            "repetition_penalty": 1.05,
        },
        "preprocessor_config.json": {"processor_class": "Qwen3TTSProcessor"},
        "speech_tokenizer/preprocessor_config.json": {
            "feature_extractor_type": "EncodecFeatureExtractor"
        },
    }
    write_files(folder, files)


def _model_config(model, sizes):
    kind = KINDS[model.repo.rpartition("-")[2]]
    presets = QWEN_CUSTOM_VOICE.presets if kind == "custom_voice" else ()
    speakers = [preset.voice_id.lower() for preset in presets]
    languages = [*LANGUAGE_NAMES.values(), "sichuan_dialect"]
    controls = ("pad", "bos", "eos_token", "think", "nothink", "think_bos", "think_eos")
    shared = {"rms_norm_eps": 1e-6, "num_code_groups": 16}
    talker = transformer(
        sizes.talker, 1e6, **shared,
        code_predictor_config=transformer(sizes.predictor, 1e6, **shared, vocab_size=CODES),
        rope_scaling={"interleaved": True, "mrope_section": [24, 20, 20], "rope_type": "default"},
        vocab_size=CODES + 1024, text_vocab_size=151_936, text_hidden_size=sizes.text_width,
        codec_language_id={name: CODES + 2 + n for n, name in enumerate(languages)},
        spk_id={name: CODES + 900 + n for n, name in enumerate(speakers)},
        spk_is_dialect={name: name == "eric" and "sichuan_dialect" for name in speakers},
        **{f"codec_{name}_id": END - 2 + n for n, name in enumerate(controls)},
    )  # fmt: skip
    tokens = ("im_start", "im_end", "tts_pad", "tts_bos", "tts_eos")
    speaker = {"speaker_encoder_config": {"enc_dim": sizes.talker[1], **sizes.speaker}}
    return {
        "model_type": "qwen3_tts",
        "tokenizer_type": "qwen3_tts_tokenizer_12hz",
        "tts_model_type": kind,
        "tts_model_size": "1b7" if model.size == "1.7B" else "0b6",
        "talker_config": talker,
        **{f"{name}_token_id": WORD_TOKENS + 1 + n for n, name in enumerate(tokens)},
        **(speaker if kind == "base" else {}),
    }


def _codec_config(sizes):
    width = sizes.codec_width
    vocoder = transformer(
        sizes.vocoder, 1e4, rms_norm_eps=1e-5, sliding_window=72,
        codebook_size=CODES, codebook_dim=width, num_quantizers=16,
        latent_dim=2 * width, decoder_dim=sizes.vocoder_width,
        upsampling_ratios=[2, 2], upsample_rates=[8, 5, 4, 3],
    )  # fmt: skip
    mimi = transformer(
        sizes.mimi, 1e4, norm_eps=1e-5, num_filters=sizes.mimi_filters, compress=2,
        kernel_size=7, residual_kernel_size=3, last_kernel_size=3, upsampling_ratios=[8, 6, 5, 4],
        codebook_size=CODES, codebook_dim=width // 2, num_quantizers=32,
        vector_quantization_hidden_dimension=width // 2, upsample_groups=sizes.mimi[1],
    )  # fmt: skip
    return {
        "model_type": "qwen3_tts_tokenizer_12hz",
        "output_sample_rate": 24_000,
        "decoder_config": vocoder,
        "encoder_config": mimi,
    }


def _write_tokenizer(folder):
    write_bpe(folder, WORD_TOKENS)
    added = {
        WORD_TOKENS + n: {"content": token, "special": True}
        for n, token in enumerate(CONTROL_TOKENS)
    }
    settings = {"tokenizer_class": "Qwen2Tokenizer", "added_tokens_decoder": added}
    write_files(folder, {"tokenizer_config.json": settings})
