"""A file of tensors that must hold exactly those that a network asks for."""

import json
import math
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file
from torch import Tensor

from voicebox.engines.model_files import reading
from voicebox.errors import EngineFailed

NAMED_EXTRAS = 3
SHARD_INDEX = "model.safetensors.index.json"


class Checkpoint:
    """Use it in a `with` block, at whose end every tensor must have been read."""

    def __init__(self, path: Path, within: str | None = None) -> None:
        """`path` may be an index of shards. A pickle may keep its tensors `within` one entry."""
        self._path = path
        # Two mappings, so that the pages that were only copied from leave with the first.
        self._copied, self._kept = _mapped(path, within), _mapped(path, within)
        self._shapes = {name: tuple(tensor.shape) for name, tensor in self._kept.items()}
        self._unread = set(self._shapes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        del self._copied
        if self._unread and not failure:
            names = ", ".join(sorted(self._unread)[:NAMED_EXTRAS])
            raise self._fault(f"has {len(self._unread)} unexpected tensors: {names}")

    def count(self, *parts: str) -> int:
        """Of the numbers in the tensors whose names hold one of `parts`."""
        named = (shape for name, shape in self._shapes.items() if any(p in name for p in parts))
        return sum(map(math.prod, named))

    def layers(self, prefix: str) -> int:
        """How many numbered parts follow `prefix`."""
        rests = (name.removeprefix(prefix) for name in self._shapes if name.startswith(prefix))
        return len({rest.partition(".")[0] for rest in rests})

    def shape(self, name: str) -> tuple[int, ...]:
        if name not in self._shapes:
            raise self._fault(f"lacks the tensor {name}")
        return self._shapes[name]

    def leave_out(self, prefix: str) -> None:
        self._unread = {name for name in self._unread if not name.startswith(prefix)}

    def skip(self, name: str, shape: tuple[int, ...]) -> None:
        if self.shape(name) != shape:
            raise self._fault(f"has {name} in the shape {self._shapes[name]}, not {shape}")
        self._unread.discard(name)

    def read(self, name: str, shape: tuple[int, ...], lazily: bool) -> Tensor:
        self.skip(name, shape)
        tensor = (self._kept if lazily else self._copied)[name]
        if not tensor.is_floating_point():
            raise self._fault(f"has {name} as {tensor.dtype}, not as floating-point numbers")
        return tensor if lazily else tensor.clone()

    def _fault(self, fault: str) -> EngineFailed:
        return EngineFailed(f"{self._path} {fault}; delete the file to fetch it again")


def model_file(folder: Path) -> Path:
    """Of a model that is published whole or in shards."""
    index = folder / SHARD_INDEX
    return index if index.exists() else folder / "model.safetensors"


def _mapped(path: Path, within: str | None = None) -> dict[str, Tensor]:
    with reading(path):
        if path.suffix == ".safetensors":
            return load_file(path)
        if path.suffix != ".json":
            content = torch.load(path, "cpu", weights_only=True, mmap=True)
            return {
                name: t.detach() for name, t in (content[within] if within else content).items()
            }
        shards = {path.with_name(n) for n in json.loads(path.read_bytes())["weight_map"].values()}
    return {name: tensor for shard in sorted(shards) for name, tensor in _mapped(shard).items()}
