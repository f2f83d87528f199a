"""A folder for LuxTTS, which its makers' code loads too."""

import string

import torch
import yaml

from stand_ins.files import write_files
from stand_ins.tensors import Inventory, invent_all, near_one, on_processor, write_checkpoint
from voicebox.engines.config_file import read_config_file
from voicebox.engines.luxtts.config import ModelConfig, VocoderConfig
from voicebox.engines.luxtts.flow import Flow
from voicebox.engines.luxtts.recogniser import BLANK, letter_scores
from voicebox.engines.luxtts.vocoder import Vocoder
from voicebox.nn.formats import FLOAT32
from voicebox.nn.wav2vec2 import Wav2Vec2Config
from voicebox.nn.weights import Weights

PHONEMES = 360
SYMBOLS = "_ !,.:;?" + string.ascii_lowercase + "æðŋɐɑɔəɚɛɜɡɪɹɾʃʊʌʒʔˈˌːθᵻ\u0329"
LETTERS = [BLANK, *"|'", *string.ascii_uppercase]
TINY_WAV2VEC2 = {
    "model_type": "wav2vec2", "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2,
    "intermediate_size": 48, "conv_dim": [8] * 7, "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 4,
}  # fmt: skip


def write(model, folder, published=False):
    write_configs(folder, published)
    flow, vocoder = inventories(folder)
    torch.save({"model": invent_all(flow, torch.float32, _adjusted)}, folder / "model.pt")
    write_checkpoint(folder / "vocoder/vocos.bin", vocoder, torch.float32, _adjusted)
    config = read_config_file(folder / "wav2vec2/config.json", Wav2Vec2Config)
    with torch.device("meta"):
        weights = Weights(recogniser := Inventory(), FLOAT32)
        letter_scores(weights, config, len(LETTERS), torch.empty(16_000), int)
    write_checkpoint(folder / "wav2vec2/model.safetensors", recogniser, torch.float32, _adjusted)


def inventories(folder):
    flow, vocoder, placement = Inventory(), Inventory(), on_processor()
    config = read_config_file(folder / "config.json", ModelConfig).model
    Flow(Weights(flow, FLOAT32), config, PHONEMES, placement)
    shapes = read_config_file(folder / "vocoder/config.yaml", VocoderConfig, yaml.safe_load)
    Vocoder(Weights(vocoder, FLOAT32), shapes, placement)
    return flow, vocoder


def write_configs(folder, published):
    def sized(real, tiny):
        return real if published else tiny

    flow = {
        "fm_decoder_downsampling_factor": [1, 2, 4, 2, 1],
        "fm_decoder_num_layers": sized([2, 2, 4, 4, 4], [1, 1, 2, 1, 1]),
        "fm_decoder_cnn_module_kernel": [31, 15, 7, 15, 31],
        "fm_decoder_feedforward_dim": sized(1536, 48), "fm_decoder_dim": sized(512, 32),
        "text_encoder_feedforward_dim": sized(512, 24), "text_encoder_dim": sized(192, 16),
        "text_encoder_num_layers": sized(4, 2), "text_encoder_cnn_module_kernel": 9,
        "fm_decoder_num_heads": 4, "text_encoder_num_heads": sized(4, 2),
        "query_head_dim": sized(32, 8), "value_head_dim": sized(12, 6), "pos_head_dim": 4,
        "pos_dim": 48, "time_embed_dim": sized(192, 20), "text_embed_dim": sized(192, 12),
        "feat_dim": 100,
    }  # fmt: skip
    width, frames = sized(512, 128), {"n_fft": 1024, "hop_length": 256, "padding": "center"}
    backbone = {"dim": width, "intermediate_dim": sized(1536, 48), "num_layers": sized(8, 2)}
    upsampler = {"in_channels": width, "upsample_factors": [2, 1], "kernel_sizes": [8, 8]}
    parts = {
        "feature_extractor": ("vocos.feature_extractors.MelSpectrogramFeatures", frames),
        "backbone": ("vocos.models.VocosBackbone", {"input_channels": 100, **backbone}),
        "head": ("vocos.heads.ISTFTHead", {"dim": width, **frames}),
        "head_48k": ("vocos.heads.ISTFTHead", {"dim": width, **frames}),
        "upsampler": ("linacodec.vocoder.upsampler_block.UpSamplerBlock", upsampler),
    }
    symbols = [*SYMBOLS, *(f"unused{n}" for n in range(len(SYMBOLS), PHONEMES))]
    files = {
        "config.json": {"model": flow, "feature": {"sampling_rate": 24_000}},
        "vocoder/config.yaml": yaml.safe_dump(
            {
                name: {"class_path": kind, "init_args": dict(own)}
                for name, (kind, own) in parts.items()
            }
        ),
        "tokens.txt": "".join(f"{symbol}\t{n}\n" for n, symbol in enumerate(symbols)),
        "wav2vec2/config.json": sized({}, TINY_WAV2VEC2),
        "wav2vec2/vocab.json": {letter: n for n, letter in enumerate(LETTERS)},
    }
    write_files(folder, files)


def _adjusted(name, tensor):
    if name.endswith("window"):
        return torch.hann_window(len(tensor))
    if name.endswith("alpha"):
        return near_one(tensor)
    if name.endswith("bypass_scale"):
        return tensor / 2
    if name.endswith("log_scale"):
        return tensor - 1  # `invent` takes it for a gain.
    if name.endswith(("self_attn_weights.in_proj.weight", "out.weight")):
        return tensor / 2  # Scores are not scaled, and a head's output is an exponent.
    if "embed" in name and name != "embed.weight" and tensor.dim() > 1:
        return tensor / tensor[0].numel() ** 0.5  # `invent` takes these layers for tables.
    return tensor
