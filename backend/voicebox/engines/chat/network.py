"""A language model: the shared decoder between its tied embeddings."""

from dataclasses import replace
from typing import Literal

import torch
from torch import Tensor

from voicebox.engines.transformer_config import Transformer
from voicebox.nn.architecture import LLAMA, QWEN3
from voicebox.nn.decoder import Decoder
from voicebox.nn.placement import Placement
from voicebox.nn.weights import Weights

FAMILIES = {"qwen3": QWEN3, "llama": LLAMA}


class Config(Transformer):
    model_type: Literal["qwen3", "llama"]
    vocab_size: int
    max_position_embeddings: int
    head_dim: int = 0
    tie_word_embeddings: Literal[True]
    rope_scaling: None = None


class Network:
    def __init__(self, config: Config, weights: Weights, placement: Placement) -> None:
        weights, shape = weights / "model", config.architecture(FAMILIES[config.model_type])
        self.decoder = Decoder(weights, shape, placement)
        table = ("embed_tokens.weight", config.vocab_size, config.hidden_size)
        self._head = placement.add(weights.linear_of(weights.stored(*table)))
        # Only the rows that a text uses are ever read from the file.
        self._words = replace(weights, lazily=True).stored(*table)
        self._device, self._floats = placement.device, weights.format.floats

    def embed(self, tokens: list[int]) -> Tensor:
        return self._device.put(self._words[torch.tensor(tokens)].to(self._floats))

    def logits(self, state: Tensor) -> Tensor:
        return self._head.get()(state)[0]
