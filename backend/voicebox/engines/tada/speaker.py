"""The backbone: it reads a token a step, and gives the sound of one a few tokens behind."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.tada.config import ModelConfig
from voicebox.engines.tada.head import Head
from voicebox.engines.tada.listener import Likeness
from voicebox.engines.tada.text import Vocabulary
from voicebox.nn.continuation import Continuation
from voicebox.nn.decoder import Decoder
from voicebox.nn.formats import FLOAT32
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness
from voicebox.nn.weights import Weights

# The sounds of the transcript's last tokens are made anew, to lead into the text.
TRANSITION_TOKENS = 5
NOISE_LEVEL = 0.9


@dataclass(frozen=True)
class Sounds:
    """A row for each token: its vector, whether it has one, and the gaps on its two sides."""

    vectors: Tensor
    present: list[int]
    before: list[int]
    after: list[int]


@dataclass(frozen=True)
class TadaVoice:
    likeness: Likeness
    memorised: Tensor


class Speaker:
    def __init__(self, weights: Weights, config: ModelConfig, placement: Placement) -> None:
        self._config, self._floats, self._put = config, weights.format.floats, placement.device.put
        self.head = Head(weights / "prediction_head", config, placement)
        self.decoder = Decoder(weights / "model", config.backbone, placement)
        self._continuation = Continuation(self.decoder, placement, sequences=2)
        tables, width = replace(weights, format=FLOAT32, lazily=True), config.hidden_size
        self._words = tables.stored("model.embed_tokens.weight", config.vocab_size, width)
        self._widen = tables.linear(config.acoustic_dim, {"acoustic_proj": width}, bias=True)
        self._present = tables.take("acoustic_mask_emb.weight", 2, width)
        self._before, self._after = (
            tables.take(f"time_{side}_embed.weight", config.num_time_classes, width)
            for side in ("start", "end")
        )

    def opening(self, likeness: Likeness, vocabulary: Vocabulary) -> Tensor:
        """The rows that depend on the voice alone, up to the sound before the last that is kept."""
        kept, shift = len(likeness.tokens) - TRANSITION_TOKENS, self._config.shift_acoustic
        lead = 1 + len(vocabulary.headers) + shift
        hidden = [vocabulary.pad] * (kept - 1) + likeness.tokens[kept - 1 :]
        tokens = [vocabulary.start, *vocabulary.headers, *hidden][: lead + kept - 2]
        gaps = [0] * lead + self._bounded(likeness.gaps)
        sounds = Sounds(
            F.pad(likeness.vectors[: kept - 2], (0, 0, lead, 0)),
            [0] * (lead - 1) + [1] * (kept - 1),
            gaps[: len(tokens)],
            gaps[1 : len(tokens) + 1],
        )
        return self._rows(tokens, sounds)

    def memorise(self, likeness: Likeness, vocabulary: Vocabulary) -> Tensor:
        return self._continuation.memorise(self._placed(self.opening(likeness, vocabulary)))

    def sounds(
        self, voice: TadaVoice, text: list[int], vocabulary: Vocabulary, randomness: Randomness
    ) -> Iterator[tuple[Tensor, int]]:
        """The vector and leading gap of the transcript's last token, the text's, and the end's."""
        config, likeness = self._config, voice.likeness
        kept, gaps = len(likeness.tokens) - TRANSITION_TOKENS, self._bounded(likeness.gaps)
        unread = likeness.tokens[kept - 2 + config.shift_acoustic :]
        tokens = [*unread, *text, *[vocabulary.end] * config.shift_acoustic]
        vector, before, after = likeness.vectors[kept - 2], gaps[kept - 2], gaps[kept - 1]
        for step, token in enumerate(tokens):
            untold = token if token == vocabulary.end else vocabulary.pad
            rows = self._rows([token, untold], Sounds(vector[None], [1], [before], [after]))
            rows = self._placed(rows[:, None])
            states = (
                self._continuation.step(rows)
                if step
                else self._continuation.start(rows, voice.memorised)
            )
            noise = [randomness.normal(size) for size in (config.acoustic_dim, 2 * config.gap_bits)]
            latent = self.head(states[:, 0], NOISE_LEVEL * torch.cat(noise))
            vector = latent[: config.acoustic_dim] if step else likeness.vectors[kept - 1]
            codes = latent[config.acoustic_dim :].view(2, -1)
            before, after = self._bounded([_from_gray(code) for code in codes])
            if step >= TRANSITION_TOKENS:
                yield vector * config.acoustic_std + config.acoustic_mean, before

    def _rows(self, tokens: list[int], sounds: Sounds) -> Tensor:
        heard = self._widen(sounds.vectors) + self._present[sounds.present]
        timed = self._before[sounds.before] + self._after[sounds.after]
        return self._words[tokens].float() + heard + timed

    def _bounded(self, gaps: list[int]) -> list[int]:
        return [min(gap, self._config.num_time_classes - 1) for gap in gaps]

    def _placed(self, rows: Tensor) -> Tensor:
        return self._put(rows.to(self._floats))


def _from_gray(code: Tensor) -> int:
    """A positive number is a set bit. The highest comes first."""
    number = 0
    for is_set in (code > 0).tolist():
        number = 2 * number + (number % 2 != is_set)
    return number
