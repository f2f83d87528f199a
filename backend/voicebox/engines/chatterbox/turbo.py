"""Chatterbox Turbo: GPT-2, and a flow that was distilled to two steps."""

import json
from pathlib import Path

import torch
from tokenizers import pre_tokenizers
from torch import Tensor

from voicebox.engines.bpe import read_bpe
from voicebox.engines.chatterbox.engine import ChatterboxEngine
from voicebox.engines.chatterbox.listener import Hearing, Likeness
from voicebox.engines.chatterbox.network import Reader, Variant
from voicebox.engines.chatterbox.punctuation import Punctuation
from voicebox.engines.chatterbox.s3gen import Schedule
from voicebox.engines.chatterbox.sizes import T3Sizes
from voicebox.engines.chatterbox.t3 import END, START, T3
from voicebox.engines.model_files import reading
from voicebox.nn.architecture import GPT2
from voicebox.nn.sampling import Sampler
from voicebox.nn.weights import Weights

PUNCTUATION = Punctuation(commas=("…",), endings=".!?-,")
POSITIONS = 8196
SILENCE = 4299


def reader(folder: Path) -> Reader:
    tokenizer = read_bpe(folder)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    with reading(folder / "added_tokens.json") as path:
        tags = json.loads(path.read_bytes())
        tokenizer.add_tokens(sorted(tags, key=tags.get))
    return lambda text, language: list(tokenizer.encode(PUNCTUATION(text)).ids)


class TurboT3(T3):
    FAMILY = GPT2
    SPEECH_TOKENS = END + 1
    SEQUENCES = 1
    SAMPLER = Sampler(0.8, top_k=1000, top_p=0.95, repetition_penalty=1.2, penalises_last=True)

    def _read_own(self, tables: Weights, sizes: T3Sizes) -> None:
        tables.ignore("tfmr.wte.weight", sizes.text_tokens, sizes.width)
        self._positions = tables.take("tfmr.wpe.weight", POSITIONS, sizes.width)

    def opening(self, likeness: Likeness) -> Tensor:
        rows = torch.cat([self._speaker(likeness.vector[None]), self._speech[likeness.t3_tokens]])
        return rows + self._positions[: len(rows)]

    def prompt(self, text: list[int], options: dict[str, float], position: int) -> Tensor:
        rows = torch.cat([self._text[text], self._speech[[START]]])
        return (rows + self._positions[position : position + len(rows)])[None]

    def _position(self, first: int, index: int) -> Tensor:
        return self._positions[first + index]


class Turbo(ChatterboxEngine):
    VARIANT = Variant(
        files=("t3_turbo_v1.safetensors", "s3gen_meanflow.safetensors", "ve.safetensors"),
        reader=reader,
        t3=TurboT3,
        hearing=Hearing(t3_seconds=15, lufs=-27),
        schedule=Schedule((0, 0.5, 1), is_mean=True),
        closing_tokens=(SILENCE,) * 3,
    )


ENGINE = Turbo
