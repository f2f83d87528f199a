"""The base of the networks' parts. They only infer, and a step is too short for nn.Module."""

import copy
from collections.abc import Callable
from typing import Any, Self

from torch import Tensor


class Block:
    """Its attributes are tensors, blocks, lists of those, and settings."""

    def mapped(self, change: Callable[[Tensor], Tensor]) -> Self:
        """A copy with `change` applied to every tensor."""

        def visit(value: Any) -> Any:
            if isinstance(value, Tensor):
                return change(value)
            if isinstance(value, list):
                return list(map(visit, value))
            return value.mapped(change) if isinstance(value, Block) else value

        twin = copy.copy(self)
        vars(twin).update({name: visit(value) for name, value in vars(self).items()})
        return twin

    @property
    def size_in_bytes(self) -> int:
        sizes = []

        def count(tensor: Tensor) -> Tensor:
            sizes.append(tensor.nbytes)
            return tensor

        self.mapped(count)
        return sum(sizes)
