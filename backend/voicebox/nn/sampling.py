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


@dataclass(frozen=True)
class Sampler:
    temperature: float
    top_k: int
    top_p: float = 1
    repetition_penalty: float = 1

    def choose(self, logits: Tensor, noise: Tensor, used: Tensor | None = None) -> Tensor:
        """One token, as a tensor of one element. `used` marks those that are penalised."""
        logits, penalty = logits.float(), self.repetition_penalty
        if used is not None:
            lowered = torch.where(logits < 0, logits * penalty, logits / penalty)
            logits = torch.where(used, lowered, logits)
        best, tokens = logits.topk(self.top_k)
        chances = (best / self.temperature).softmax(dim=0)
        if self.top_p < 1:
            chances = chances * (chances.cumsum(dim=0) - chances < self.top_p)
        # Of exponential clocks that run at these rates, this one rings first.
        winner = (chances / noise.gather(0, tokens)).argmax(dim=0, keepdim=True)
        return tokens.gather(0, winner)
