"""Choosing a token. The randomness comes in as a tensor, so a graph can hold the choice."""

from dataclasses import dataclass

import torch
from torch import Tensor


class Randomness:
    """A request's own generator. It draws on the processor, the same for every device."""

    def __init__(self, seed: int) -> None:
        self._generator = torch.Generator().manual_seed(seed)

    def draw(self, choices: int, options: int) -> Tensor:
        """A row for each choice: the numbers that `torch.multinomial` would draw for it."""
        noise = torch.empty(choices, options)
        for row in noise:
            row.exponential_(generator=self._generator)
        return noise

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._generator)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator)


@dataclass(frozen=True)
class Sampler:
    temperature: float
    top_k: int = 0  # 0 keeps all.
    top_p: float = 1
    repetition_penalty: float = 1
    min_p: float = 0  # As a share of the best token's chance.
    penalises_last: bool = False  # Among the tokens that the cut-offs have left.

    def choose(self, logits: Tensor, noise: Tensor, used: Tensor | None = None) -> Tensor:
        """One token, as a tensor of one element. `used` marks those that are penalised."""
        penalised = logits = logits.float()
        if used is not None:
            penalty = self.repetition_penalty
            lowered = torch.where(logits < 0, logits * penalty, logits / penalty)
            penalised = torch.where(used, lowered, logits)
        ranked = logits if self.penalises_last else penalised
        best, tokens = ranked.topk(self.top_k or len(ranked))
        chances = judged = (best / self.temperature).softmax(dim=0)
        if self.penalises_last:
            chances = (penalised.gather(0, tokens) / self.temperature).softmax(dim=0)
        if self.top_p < 1:
            chances = chances * (judged.cumsum(dim=0) - judged < self.top_p)
        if self.min_p:
            chances = chances * (judged >= self.min_p * judged[:1])
        # Of exponential clocks that run at these rates, this one rings first.
        winner = (chances / noise.gather(0, tokens)).argmax(dim=0, keepdim=True)
        return tokens.gather(0, winner)
