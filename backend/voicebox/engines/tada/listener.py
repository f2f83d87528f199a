"""What TADA takes from a recording: for each token, its vector and when it is said."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle, pairwise
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.checkpoint import Checkpoint
from voicebox.engines.config_file import read_config_file
from voicebox.engines.prompt_cache import Prompt
from voicebox.engines.tada.codec_encoder import encode_frames
from voicebox.engines.tada.config import (
    FRAMES_PER_SECOND,
    RATE,
    SAMPLES_PER_FRAME,
    CodecSizes,
    EncoderConfig,
    ModelConfig,
)
from voicebox.nn import wav2vec2
from voicebox.nn.alignment import best_frames
from voicebox.nn.formats import Format
from voicebox.nn.resample import sinc_resample
from voicebox.nn.sampling import Randomness
from voicebox.nn.wav2vec2 import Wav2Vec2Config, wav2vec2_states
from voicebox.nn.weights import Weights

MAX_FRAMES = 120 * FRAMES_PER_SECOND
# The last five are said again, so a shorter transcript would leave little or no voice.
MIN_TOKENS = 15
NOISE_SEED = 0


@dataclass(frozen=True)
class Likeness:
    tokens: list[int]
    vectors: Tensor
    gaps: list[int]  # In frames, since the token before.


def token_scores(
    weights: Weights,
    config: Wav2Vec2Config,
    vocabulary_size: int,
    samples: Tensor,
    tokens: list[int],
    check_cancelled: Callable[[], None],
) -> Tensor:
    """For each frame. Of the aligner's head, only these tokens' rows are read."""
    body, head = weights / "encoder.wav2vec2", replace(weights / "encoder.lm_head", lazily=True)
    body.ignore("masked_spec_embed", config.hidden_size)
    rows = head.stored("weight", vocabulary_size, config.hidden_size)[tokens]
    offsets = head.stored("bias", vocabulary_size)[tokens]
    states = wav2vec2_states(body, config, samples, check_cancelled)
    return F.linear(states, rows.float(), offsets.float())


class Listener:
    """It runs on the processor, and holds its networks only while it hears a recording."""

    def __init__(
        self, folder: Path, model: ModelConfig, form: Format, check_cancelled: Callable[[], None]
    ) -> None:
        self._folder, self._model, self._form, self._check = folder, model, form, check_cancelled
        self._aligner = read_config_file(folder / "wav2vec2/config.json", Wav2Vec2Config)
        self._encoder = read_config_file(folder / "codec/encoder/config.json", EncoderConfig)

    def scores(self, aligner_file: str, tokens: list[int], samples: Tensor) -> Tensor:
        narrow, size = sinc_resample(samples, RATE, wav2vec2.RATE), self._model.vocab_size
        with Checkpoint(self._folder / aligner_file) as aligner:
            weights = Weights(aligner, self._form)
            return token_scores(weights, self._aligner, size, narrow, tokens, self._check)

    @torch.inference_mode()
    def hear(self, aligner_file: str, tokens: list[int], samples: Tensor) -> Prompt:
        frames, config = best_frames(self.scores(aligner_file, tokens, samples)), self._encoder
        with Checkpoint(self._folder / "codec/encoder/model.safetensors") as encoder:
            weights, sizes = Weights(encoder, self._form), CodecSizes.of(encoder, "encoder")
            x = encode_frames(
                weights, sizes, self._model.acoustic_dim, samples, frames, self._check
            )
        x = x + config.std * Randomness(NOISE_SEED).normal(*x.shape)
        return {
            "tokens": torch.tensor(tokens),
            "vectors": (x[frames] - config.acoustic_mean) / config.acoustic_std,
            "frames": torch.tensor([*frames, len(samples) // SAMPLES_PER_FRAME]),
        }


def joined(prompts: list[Prompt]) -> Likeness:
    """In order, as many whole recordings as fit. A very short one is heard more than once."""
    tokens: list[int] = []
    frames, vectors, start = [0], [], 0
    for index, prompt in enumerate(cycle(prompts)):
        *own, length = prompt["frames"].tolist()
        is_needed = len(tokens) < MIN_TOKENS
        if index >= len(prompts) and not is_needed:
            break
        if is_needed or start + length <= MAX_FRAMES:
            tokens += prompt["tokens"].tolist()
            frames += (start + frame for frame in own)
            vectors.append(prompt["vectors"])
            start += length
    return Likeness(tokens, torch.cat(vectors), [b - a for a, b in pairwise(frames)])
