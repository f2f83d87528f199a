"""Chatterbox Multilingual: a guided Llama, and a guided flow of ten steps."""

import math
from pathlib import Path

import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

from voicebox.engines.chatterbox.engine import ChatterboxEngine
from voicebox.engines.chatterbox.languages import Respeller
from voicebox.engines.chatterbox.listener import Hearing, Likeness
from voicebox.engines.chatterbox.network import Reader, Variant
from voicebox.engines.chatterbox.perceiver import Perceiver
from voicebox.engines.chatterbox.punctuation import Punctuation
from voicebox.engines.chatterbox.s3gen import Schedule
from voicebox.engines.chatterbox.sizes import T3Sizes
from voicebox.engines.chatterbox.t3 import START, T3
from voicebox.engines.model_files import reading
from voicebox.nn.architecture import LLAMA, RopeStretch
from voicebox.nn.sampling import Sampler
from voicebox.nn.weights import Weights

VOCABULARY_FILE = "grapheme_mtl_merged_expanded_v1.json"
PUNCTUATION = Punctuation(commas=("...", "…", " - ", ";"), endings=".!?-,、，。？！")
TEXT_START, TEXT_END = 255, 0
TEXT_POSITIONS, SPEECH_POSITIONS, UNUSED_EMBEDDINGS = 2050, 4100, 8
FLOW_TIMES = 1 - torch.cos(torch.linspace(0, 1, 11) * math.pi / 2)


def reader(folder: Path) -> Reader:
    with reading(folder / VOCABULARY_FILE) as path:
        tokenizer = Tokenizer.from_str(path.read_text("utf-8-sig"))
    respell = Respeller(folder)

    def read(text: str, language: str) -> list[int]:
        spelled = respell(PUNCTUATION(text), language).replace(" ", "[SPACE]")
        return list(tokenizer.encode(f"[{language}]{spelled}").ids)

    return read


class MultilingualT3(T3):
    """The second sequence is given the text's positions without its tokens."""

    FAMILY = LLAMA
    ROPE = (5e5, RopeStretch(factor=8))
    SPEECH_TOKENS = 8194
    SEQUENCES = 2
    # The makers lowered the penalty from 2 when they dropped their alignment check.
    SAMPLER = Sampler(temperature=0.8, repetition_penalty=1.2, min_p=0.05)

    def _read_own(self, tables: Weights, sizes: T3Sizes) -> None:
        width = sizes.width
        tables.ignore("tfmr.embed_tokens.weight", UNUSED_EMBEDDINGS, width)
        self._text_positions = tables.take("text_pos_emb.emb.weight", TEXT_POSITIONS, width)
        self._speech_positions = tables.take("speech_pos_emb.emb.weight", SPEECH_POSITIONS, width)
        self._emotion = tables.take("cond_enc.emotion_adv_fc.weight", width, 1).T
        self._perceiver = Perceiver(tables / "cond_enc.perceiver", width)

    def opening(self, likeness: Likeness) -> Tensor:
        heard = self._speech[likeness.t3_tokens] + self._speech_positions[: len(likeness.t3_tokens)]
        return torch.cat([self._speaker(likeness.vector[None]), self._perceiver(heard)])

    def prompt(self, text: list[int], options: dict[str, float], position: int) -> Tensor:
        words = self._text[[TEXT_START, *text, TEXT_END]]
        # Twice, as the makers have it.
        starts = (self._speech[START] + self._speech_positions[0]).expand(2, -1)
        emotion = options["exaggeration"] * self._emotion
        untold = torch.cat([emotion, self._text_positions[: len(words)], starts])
        return torch.stack([untold + F.pad(words, (0, 0, len(emotion), len(starts))), untold])

    def _position(self, first: int, index: int) -> Tensor:
        return self._speech_positions[index + 1]


class Multilingual(ChatterboxEngine):
    VARIANT = Variant(
        files=("t3_mtl23ls_v2.safetensors", "s3gen.pt", "ve.pt"),
        reader=reader,
        t3=MultilingualT3,
        hearing=Hearing(t3_seconds=6),
        schedule=Schedule(tuple(FLOW_TIMES.tolist()), guidance=0.7),
        noisy_last_tokens=1,
    )


ENGINE = Multilingual
