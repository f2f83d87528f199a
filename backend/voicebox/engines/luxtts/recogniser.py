"""Finds when each word of a transcript is said."""

import json
import unicodedata
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.checkpoint import Checkpoint
from voicebox.engines.config_file import read_config_file
from voicebox.engines.luxtts.config import MEL_RATE
from voicebox.engines.model_files import reading
from voicebox.nn import wav2vec2
from voicebox.nn.alignment import best_frames
from voicebox.nn.formats import Format
from voicebox.nn.resample import sinc_resample
from voicebox.nn.wav2vec2 import HOOKED, Wav2Vec2Config, wav2vec2_states
from voicebox.nn.weights import Weights

BLANK = "<pad>"


def letter_scores(
    weights: Weights,
    config: Wav2Vec2Config,
    letters: int,
    samples: Tensor,
    check_cancelled: Callable[[], None],
) -> Tensor:
    standard = F.layer_norm(samples, samples.shape, eps=1e-7)
    states = wav2vec2_states(weights / "wav2vec2", config, standard, check_cancelled, HOOKED)
    return weights.linear(config.hidden_size, {"lm_head": letters}, bias=True)(states)


class Recogniser:
    """It runs on the processor, and holds its weights only while it listens."""

    def __init__(self, folder: Path, form: Format, check_cancelled: Callable[[], None]) -> None:
        self._folder, self._form, self._check = folder, form, check_cancelled
        self.config = read_config_file(folder / "config.json", Wav2Vec2Config)
        with reading(folder / "vocab.json") as path:
            self.letters: dict[str, int] = dict(json.loads(path.read_bytes()))

    def scores(self, samples: Tensor) -> Tensor:
        narrow = sinc_resample(samples, MEL_RATE, wav2vec2.RATE)
        with Checkpoint(self._folder / "model.safetensors") as checkpoint:
            weights = Weights(checkpoint, self._form)
            return letter_scores(weights, self.config, len(self.letters), narrow, self._check)

    def word_frames(self, samples: Tensor, words: list[str]) -> list[tuple[int, int]]:
        """Of the first and last letter of each word. One without letters is left as (0, 0)."""
        spellings = [self._spelling(word) for word in words]
        scores = self.scores(samples)
        gains = scores - scores[:, self.letters[BLANK], None]
        frames = best_frames(gains[:, [letter for word in spellings for letter in word]])
        ends = accumulate(map(len, spellings))
        return [
            (frames[end - len(word)], frames[end - 1]) if word else (0, 0)
            for word, end in zip(spellings, ends, strict=True)
        ]

    def _spelling(self, word: str) -> list[int]:
        plain = unicodedata.normalize("NFKD", word.upper())
        return [
            self.letters[letter] for letter in plain if letter.isalpha() and letter in self.letters
        ]
