"""From a voice and a text to speech tokens. The two models differ in how they lay out rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import ClassVar

import torch
from torch import Tensor

from voicebox.engines.chatterbox.listener import Likeness
from voicebox.engines.chatterbox.sizes import (
    CODES,
    HEAD_SIZE,
    MLP_GROWTH,
    VOICE_VECTOR_SIZE,
    T3Sizes,
)
from voicebox.nn.architecture import Architecture, Family, RopeStretch
from voicebox.nn.continuation import Continuation
from voicebox.nn.decoder import Decoder
from voicebox.nn.flow import guide
from voicebox.nn.formats import FLOAT32
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness, Sampler
from voicebox.nn.weights import Weights

START, END = CODES, CODES + 1
NORM_EPSILON = 1e-5


class T3(ABC):
    """Its tables stay in their file, as a take reads few of their rows."""

    FAMILY: ClassVar[Family]
    ROPE: ClassVar[tuple[float, RopeStretch | None]] = (0, None)
    SPEECH_TOKENS: ClassVar[int]
    SEQUENCES: ClassVar[int]
    SAMPLER: ClassVar[Sampler]

    def __init__(self, weights: Weights, sizes: T3Sizes, placement: Placement) -> None:
        self._placement, self._floats, width = placement, weights.format.floats, sizes.width
        heads, (theta, stretch) = width // HEAD_SIZE, self.ROPE
        shape = Architecture(
            self.FAMILY, sizes.layers, width, MLP_GROWTH * width, heads, heads, HEAD_SIZE,
            NORM_EPSILON, theta, rope_stretch=stretch,
        )  # fmt: skip
        exact, outputs = replace(weights, format=weights.format.exact), self.SPEECH_TOKENS
        self._head = placement.add(
            exact.linear(width, {"speech_head": outputs}, shape.family.biases)
        )
        self.decoder = Decoder(weights / "tfmr", shape, placement)
        self._continuation = Continuation(self.decoder, placement, self.SEQUENCES)

        tables = replace(weights, format=FLOAT32, lazily=True)
        tables.ignore("text_head.weight", sizes.text_tokens, width)
        self._text = tables.take("text_emb.weight", sizes.text_tokens, width)
        self._speech = tables.take("speech_emb.weight", outputs, width)
        self._speaker = tables.linear(VOICE_VECTOR_SIZE, {"cond_enc.spkr_enc": width}, bias=True)
        self._read_own(tables, sizes)

    @abstractmethod
    def _read_own(self, tables: Weights, sizes: T3Sizes) -> None: ...

    @abstractmethod
    def opening(self, likeness: Likeness) -> Tensor:
        """The rows that depend on the voice alone."""

    @abstractmethod
    def prompt(self, text: list[int], options: dict[str, float], position: int) -> Tensor:
        """The rest before the first token, from `position` on, for each sequence."""

    @abstractmethod
    def _position(self, first: int, index: int) -> Tensor:
        """What is added to a take's token, if its first is at `first`."""

    def memorise(self, likeness: Likeness) -> Tensor:
        return self._continuation.memorise(self._placed(self.opening(likeness)))

    def tokens(
        self,
        memorised: Tensor,
        text: list[int],
        options: dict[str, float],
        randomness: Randomness,
        fewest: int,
    ) -> Iterator[int]:
        """Until T3 chooses to end, which it may never do, and cannot before `fewest`."""
        put, known = self._placement.device.put, memorised.shape[-2]
        prompt = self.prompt(text, options, known)
        state = self._continuation.start(self._placed(prompt), memorised)
        used = put(torch.zeros(self.SPEECH_TOKENS, dtype=torch.bool))
        bans = put(torch.where(torch.arange(self.SPEECH_TOKENS) < CODES, 0, -torch.inf))
        for index in count():
            if index == fewest:
                bans[END] = 0
            logits = guide(self.logits(state), options.get("guidance", 0)) + bans
            noise = put(randomness.draw(1, self.SPEECH_TOKENS)[0])
            chosen = self.SAMPLER.choose(logits, noise, used)
            if (token := int(chosen)) == END:
                return
            used.index_fill_(0, chosen, True)
            yield token
            row = self._speech[token] + self._position(known + prompt.shape[1], index)
            state = self._continuation.step(self._placed(row.repeat(self.SEQUENCES, 1, 1)))

    def logits(self, states: Tensor) -> Tensor:
        return self._head.get()(states.flatten(0, -2).float())

    def _placed(self, rows: Tensor) -> Tensor:
        return self._placement.device.put(rows.to(self._floats))
