"""A block asks for each of its tensors by published name and shape, which makes loading strict."""

from dataclasses import dataclass, replace
from typing import Protocol

import torch
from torch import Tensor

from voicebox.nn.formats import Format
from voicebox.nn.linear import Linear


class Source(Protocol):
    def read(self, name: str, shape: tuple[int, ...], lazily: bool) -> Tensor:
        """`lazily` leaves it on disk until it is touched."""

    def skip(self, name: str, shape: tuple[int, ...]) -> None: ...


@dataclass(frozen=True)
class Weights:
    """The tensors below one prefix, and the format to hold them in."""

    source: Source
    format: Format
    prefix: str = ""
    lazily: bool = False

    def __truediv__(self, name: str | int) -> "Weights":
        return replace(self, prefix=f"{self.prefix}{name}.")

    def stored(self, name: str, *shape: int) -> Tensor:
        """In the checkpoint's own type."""
        return self.source.read(self.prefix + name, shape, self.lazily)

    def take(self, name: str, *shape: int) -> Tensor:
        return self.stored(name, *shape).to(self.format.floats)

    def ignore(self, name: str, *shape: int) -> None:
        """For a tensor that the checkpoint has and inference does not need."""
        self.source.skip(self.prefix + name, shape)

    def linear(
        self, inputs: int, outputs: dict[str, int], bias: bool = False, transposed: bool = False
    ) -> Linear:
        """Several named layers with one input become one, with their outputs side by side."""
        weights = [
            self.stored(f"{name}.weight", inputs, size).T
            if transposed
            else self.stored(f"{name}.weight", size, inputs)
            for name, size in outputs.items()
        ]
        biases = [self.stored(f"{name}.bias", size) for name, size in outputs.items() if bias]
        weight = torch.cat(weights) if len(weights) > 1 else weights[0]
        return self.linear_of(weight, torch.cat(biases) if bias else None)

    def linear_of(self, weight: Tensor, bias: Tensor | None = None) -> Linear:
        return self.format.linear(weight, bias, self.format.floats)
