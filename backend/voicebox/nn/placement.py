"""Keeps on the device the blocks that fit, and brings the others from RAM for each use."""

import gc
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

from voicebox.errors import EngineFailed
from voicebox.nn.block import Block
from voicebox.nn.device import Device, Processor, Step

B = TypeVar("B", bound=Block)
T = TypeVar("T")

# Of what is resident, after each time that the memory runs out.
KEPT_SHARE = 0.7


@dataclass
class Placed(Generic[B]):
    placement: "Placement"
    block: B
    is_resident: bool

    def get(self) -> B:
        """The block on the device. Every step passes here, so this is where a cancel is noticed."""
        self.placement.check_cancelled()
        return self.block if self.is_resident else self.block.mapped(self.placement.device.put)


class Placement:
    def __init__(self, device: Device, check_cancelled: Callable[[], None]) -> None:
        self.device, self.check_cancelled = device, check_cancelled
        self._room = 0 if device.is_processor else device.room_for_weights()
        self._blocks: list[Placed[Any]] = []
        self._graphs: dict[Hashable, tuple[list[Tensor], Step]] = {}

    @property
    def resident_share(self) -> float:
        return sum(placed.is_resident for placed in self._blocks) / len(self._blocks)

    def describe(self, form: str) -> str:
        away = 1 - self.resident_share
        streamed = f", {away:.0%} of its blocks streamed from RAM" if away else ""
        return f"{form} on {self.device.name}{streamed}"

    def on_processor(self) -> "Placement":
        """For parts that run once for each recording, and so should take no room on a GPU."""
        return Placement(Processor("cpu"), self.check_cancelled)

    def add(self, block: B) -> Placed[B]:
        """Add the most used first: they are the first to get room and the last to lose it."""
        placed = Placed(self, block, self.device.is_processor)
        self._blocks.append(placed)
        if not placed.is_resident and block.size_in_bytes <= self._room:
            try:
                placed.block, placed.is_resident = block.mapped(self.device.put), True
                self._room -= block.size_in_bytes
            except RuntimeError as error:
                _raise_unless_out_of_memory(error)
                self._room = 0
        return placed

    def repeat(
        self, key: Hashable, step: Callable[..., tuple[Tensor, ...]], *inputs: Tensor
    ) -> tuple[Tensor, ...]:
        """Runs a step that is the same for one key but for its inputs, as a graph if it can.

        The step may run twice, and may neither read a tensor's values nor put one on the device.
        """
        self.check_cancelled()
        if key not in self._graphs:
            if not (self.device.has_graphs and self.resident_share == 1):
                return step(*inputs)
            fixed = [tensor.clone() for tensor in inputs]
            self._graphs[key] = fixed, self.device.capture(lambda: step(*fixed))
        fixed, replay = self._graphs[key]
        for slot, tensor in zip(fixed, inputs, strict=True):
            slot.copy_(tensor)
        return tuple(result.clone() for result in replay())

    def persist(self, work: Callable[[], Iterator[T]]) -> Iterator[T]:
        """Out of memory, it repeats the work with less resident, and yields only what is new."""
        delivered = 0
        while True:
            try:
                for item in islice(work(), delivered, None):
                    delivered += 1
                    yield item
                return
            except RuntimeError as error:
                _raise_unless_out_of_memory(error)
            self._evict()  # Not in the handler, whose traceback holds the failed work's tensors.

    def compute(self, work: Callable[[], T]) -> T:
        """As `persist`, for work with one result."""

        @torch.inference_mode()
        def once() -> Iterator[T]:
            yield work()

        (result,) = self.persist(once)
        return result

    def _evict(self) -> None:
        resident = [placed for placed in self._blocks if placed.is_resident]
        if self.device.is_processor or not resident:
            raise EngineFailed(
                f"The device {self.device.name} ran out of memory, even with no weights kept on "
                "it; close other programs that use it, or pass --device cpu"
            )
        self._graphs.clear()
        for placed in resident[int(KEPT_SHARE * len(resident)) :]:
            placed.block, placed.is_resident = placed.block.mapped(Tensor.cpu), False
        gc.collect()
        self.device.release_unused()


def _raise_unless_out_of_memory(error: RuntimeError) -> None:
    """MPS and cuBLAS say it only in words."""
    words = ("out of memory", "ALLOC_FAILED")
    if not (isinstance(error, torch.OutOfMemoryError) or any(w in str(error) for w in words)):
        raise error
