"""From a prompt to frames of codes. The talker chooses a frame's first, the predictor the rest."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.qwen.config import GenerationConfig, TalkerConfig
from voicebox.engines.qwen.prompt import Prompt
from voicebox.nn.architecture import QWEN3
from voicebox.nn.attention import Cache
from voicebox.nn.block import Block
from voicebox.nn.continuation import Continuation
from voicebox.nn.decoder import Decoder
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness
from voicebox.nn.weights import Weights

MIN_FRAMES = 2


class CodeEmbeddings(Block):
    """Every group's table in one. The first also holds the control tokens."""

    def __init__(self, weights: Weights, config: TalkerConfig) -> None:
        size, width = config.code_predictor_config.vocab_size, config.hidden_size
        later = weights / "code_predictor.model.codec_embedding"
        tables = [weights.stored("model.codec_embedding.weight", config.vocab_size, width)]
        tables += [
            later.stored(f"{n}.weight", size, width) for n in range(config.num_code_groups - 1)
        ]
        self.table, self.floats = torch.cat(tables), weights.format.floats
        self.offsets = torch.tensor([0, *map(len, tables[:-1])]).cumsum(0)

    def of_group(self, codes: Tensor, group: int = 0) -> Tensor:
        return F.embedding(codes + self.offsets[group], self.table).to(self.floats)

    def of_frames(self, frames: Tensor) -> Tensor:
        return F.embedding(frames + self.offsets, self.table).to(self.floats).sum(dim=1)


class TextProjection(Block):
    def __init__(self, weights: Weights, config: TalkerConfig) -> None:
        width = config.text_hidden_size
        self.inner = weights.linear(width, {"linear_fc1": width}, bias=True)
        self.outer = weights.linear(width, {"linear_fc2": config.hidden_size}, bias=True)

    def __call__(self, x: Tensor) -> Tensor:
        return self.outer(F.silu(self.inner(x)))


class Predictor:
    def __init__(self, weights: Weights, config: TalkerConfig, placement: Placement) -> None:
        own = config.code_predictor_config
        self.decoder = Decoder(weights / "model", own.architecture(QWEN3), placement)
        self._narrow = None
        if own.hidden_size != config.hidden_size:
            outputs = {"small_to_mtp_projection": own.hidden_size}
            self._narrow = placement.add(weights.linear(config.hidden_size, outputs, bias=True))
        self.heads = [
            placement.add(weights.linear(own.hidden_size, {f"lm_head.{n}": own.vocab_size}))
            for n in range(config.num_code_groups - 1)
        ]

    def logits(self, rows: Tensor, cache: Cache, group: int) -> Tensor:
        """For the code after that of `group`. The talker's state comes before the first."""
        rows = self._narrow.get()(rows) if self._narrow else rows
        states = self.decoder.extend(rows, cache, group + 1 if group else 0)
        return self.heads[group].get()(states[-1:])[0]


class Talker:
    def __init__(
        self, weights: Weights, config: TalkerConfig, rules: GenerationConfig, placement: Placement
    ) -> None:
        self._config, self._rules, self._placement = config, rules, placement
        self._put, self._floats = placement.device.put, weights.format.floats
        self.predictor = Predictor(weights / "code_predictor", config, placement)
        self._predictor_cache = self.predictor.decoder.new_cache(config.num_code_groups)
        self.codes = placement.add(CodeEmbeddings(weights, config))
        self.head = placement.add(
            weights.linear(config.hidden_size, {"codec_head": config.vocab_size})
        )
        self.decoder = Decoder(weights / "model", config.architecture(QWEN3), placement)
        self._continuation = Continuation(self.decoder, placement)
        self._projection = placement.add(TextProjection(weights / "text_projection", config))
        # A third of the smaller model, of which a text needs a few rows.
        self._text_table = replace(weights, lazily=True).stored(
            "model.text_embedding.weight", config.text_vocab_size, config.text_hidden_size
        )

    def embed(self, prompt: Prompt) -> tuple[Tensor, Tensor]:
        """The rows that are read at once, and those that are fed one to each frame."""
        text = self._projection.get()(self._put(self._text_table[prompt.text].to(self._floats)))
        codes, parts = self.codes.get(), []
        for part in prompt.codec:
            if isinstance(part, list):
                parts.append(codes.of_group(self._put(torch.tensor(part))))
            elif part.is_floating_point():
                parts.append(self._put(part.to(self._floats)))
            else:
                parts.append(codes.of_frames(self._put(part)))
        codec = F.pad(torch.cat(parts), (0, 0, prompt.lead, 0))
        return text[: len(codec)] + codec, text[len(codec) :]

    def frames(self, prompt: Prompt, seed: int) -> Iterator[Tensor]:
        """Until the talker chooses to end, which it may never do."""
        config, put, randomness = self._config, self._put, Randomness(seed)
        size, end = config.code_predictor_config.vocab_size, config.codec_eos_token_id
        opening, trailing = self.embed(prompt)
        state = self._continuation.start(opening)
        used = put(torch.zeros(config.vocab_size, dtype=torch.bool))
        bans = put(F.pad(torch.zeros(size), (0, config.vocab_size - size), value=-torch.inf))
        for index in count():
            if index == MIN_FRAMES:
                bans[end] = 0
            noise = put(randomness.draw(1, config.vocab_size)[0])
            (first,) = self._placement.repeat("first", self._choose_first, state, bans, used, noise)
            noise = randomness.draw(config.num_code_groups - 1, size)
            if int(first) == end:
                return
            used.index_fill_(0, first, True)
            frame, row = self._placement.repeat("rest", self._complete, state, first, put(noise))
            yield frame
            state = self._continuation.step(row + trailing[min(index, len(trailing) - 1)])

    def _choose_first(
        self, state: Tensor, bans: Tensor, used: Tensor, noise: Tensor
    ) -> tuple[Tensor]:
        return (self._rules.talker.choose(self.head.get()(state)[0] + bans, noise, used),)

    def _complete(self, state: Tensor, first: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The whole frame, and its embedding."""
        codes, chosen, sampler = self.codes.get(), [first], self._rules.predictor
        for group, row_noise in enumerate(noise):
            rows = codes.of_group(chosen[-1], group)
            rows = rows if group else torch.cat([state, rows])
            logits = self.predictor.logits(rows, self._predictor_cache, group)
            chosen.append(sampler.choose(logits, row_noise))
        frame = torch.cat(chosen)
        return frame, codes.of_frames(frame[None])
