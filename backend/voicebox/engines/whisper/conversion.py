"""OpenAI's published checkpoint in CTranslate2's format. Its own converter needs transformers."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from pydantic import BaseModel
from safetensors import safe_open
from tokenizers import Tokenizer

from voicebox.engines.config_file import read_config_file
from voicebox.engines.model_files import reading

ATTENTIONS = {
    "self_attention": ("self_attn", ("q k v", "out")),
    "attention": ("encoder_attn", ("q", "k v", "out")),
}


class Depths(BaseModel):
    encoder_layers: int
    encoder_attention_heads: int
    decoder_layers: int
    decoder_attention_heads: int


class Tokens(BaseModel):
    suppress_tokens: list[int]
    begin_suppress_tokens: list[int]
    lang_to_id: dict[str, int]
    alignment_heads: list[tuple[int, int]]


def convert(published: Path, destination: Path) -> None:
    depths = read_config_file(published / "config.json", Depths)
    spec = WhisperSpec(
        depths.encoder_layers,
        depths.encoder_attention_heads,
        depths.decoder_layers,
        depths.decoder_attention_heads,
    )
    tokens = read_config_file(published / "generation_config.json", Tokens)
    spec.config.suppress_ids = tokens.suppress_tokens
    spec.config.suppress_ids_begin = tokens.begin_suppress_tokens
    spec.config.lang_ids = sorted(tokens.lang_to_id.values())
    spec.config.alignment_heads = tokens.alignment_heads
    with reading(published / "model.safetensors") as path, safe_open(path, "numpy") as file:
        Filler(file).fill(spec)
    with reading(published / "tokenizer.json") as path:
        tokenizer = Tokenizer.from_file(str(path))
        spec.register_vocabulary([*map(tokenizer.id_to_token, range(spec.get_vocabulary_size()))])
    spec.validate()
    spec.optimize("int8_float32")
    spec.save(str(destination))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(published / name, destination / name)


class Filler:
    def __init__(self, file: Any) -> None:
        self._file = file

    def fill(self, spec: WhisperSpec) -> None:
        self._layer(spec.encoder.conv1, "encoder.conv1")
        self._layer(spec.encoder.conv2, "encoder.conv2")
        for end in (spec.decoder.embeddings, spec.decoder.projection):
            end.weight = self._tensor("decoder.embed_tokens.weight")
        for side in ("encoder", "decoder"):
            stack = getattr(spec, side)
            stack.position_encodings.encodings = self._tensor(f"{side}.embed_positions.weight")
            self._norm(stack.layer_norm, f"{side}.layer_norm")
            for index, block in enumerate(stack.layer):
                self._block(block, f"{side}.layers.{index}")

    def _block(self, block: Any, name: str) -> None:
        for part, (published, groups) in ATTENTIONS.items():
            if attention := getattr(block, part, None):
                self._norm(attention.layer_norm, f"{name}.{published}_layer_norm")
                for linear, group in zip(attention.linear, groups, strict=True):
                    self._layer(linear, *(f"{name}.{published}.{p}_proj" for p in group.split()))
        self._norm(block.ffn.layer_norm, f"{name}.final_layer_norm")
        self._layer(block.ffn.linear_0, f"{name}.fc1")
        self._layer(block.ffn.linear_1, f"{name}.fc2")

    def _layer(self, layer: Any, *names: str) -> None:
        """One of several published ones side by side. Keys have no bias."""
        weights = [self._tensor(f"{name}.weight") for name in names]
        biases = [
            np.zeros_like(weight[:, 0]) if name.endswith("k_proj") else self._tensor(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        layer.weight, layer.bias = np.concatenate(weights), np.concatenate(biases)

    def _norm(self, norm: Any, name: str) -> None:
        norm.gamma, norm.beta = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _tensor(self, name: str) -> Any:
        return self._file.get_tensor(f"model.{name}")
