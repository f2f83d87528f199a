"""Shortens a recording and its transcript at the same word, which a recogniser finds."""

import json
import unicodedata
from collections.abc import Callable
from itertools import accumulate, pairwise
from pathlib import Path

import torch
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

FRAME_SAMPLES = round(wav2vec2.FRAME_SECONDS * MEL_RATE)
BLANK = "<pad>"
# The best cut is late, in a long and quiet gap, and not after a little word, which runs into the
# next. In frames of gap: the worth of all the allowance, of each dB, and of a longer word.
LENGTH_WORTH, QUIET_WORTH, LONG_WORD_WORTH = 25, 0.3, 8
LITTLE_WORD_LETTERS = 4
SILENT_DB = -45
# A word has begun by this long before the recogniser marks its first letter.
ONSET_FRAMES = 2
# Silence in a recording would slow all that is said in its voice.
MAX_KEPT_GAP_FRAMES = 15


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


def excerpt(
    samples: Tensor, words: list[str], word_frames: list[tuple[int, int]], seconds: float
) -> tuple[Tensor, list[str]]:
    """Up to about `seconds` from the start, or the first word if that is longer."""
    limit = seconds * MEL_RATE / FRAME_SAMPLES
    levels = 10 * samples.unfold(0, FRAME_SAMPLES, FRAME_SAMPLES).square().mean(dim=1).log10()
    levels = (levels - levels.max()).clamp(min=SILENT_DB)
    said = [(index, first, last) for index, (first, last) in enumerate(word_frames) if last]
    cuts: list[tuple[float, int, int]] = []
    for (_, _, last), (count, following, _) in pairwise([*said, (len(words), len(levels), 0)]):
        if last < limit or not cuts:
            # A word sounds on after its last letter.
            start = min(last + 1, len(levels) - 1)
            between = levels[
                start : max(min(following - ONSET_FRAMES, last + MAX_KEPT_GAP_FRAMES), start + 1)
            ]
            gap = min(following - last, MAX_KEPT_GAP_FRAMES)
            merit = gap - QUIET_WORTH * float(between.min()) + LENGTH_WORTH * last / limit
            merit += LONG_WORD_WORTH * (len(words[count - 1]) > LITTLE_WORD_LETTERS)
            cuts.append((merit, start + int(between.argmin()), count))
    _, frame, count = max(cuts)
    kept = samples[: (frame + 1) * FRAME_SAMPLES].clone()
    kept[-FRAME_SAMPLES:] *= torch.linspace(1, 0, FRAME_SAMPLES)
    return kept, words[:count]
