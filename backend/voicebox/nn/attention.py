"""The decoder's one attention, for prompts and steps alike, and the cache that it reads."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.nn.architecture import Architecture
from voicebox.nn.device import Device
from voicebox.nn.rotary import rotations


@dataclass(frozen=True)
class View:
    """What the rows of one pass are and may see. All layers share it."""

    positions: Tensor
    span: slice  # Of the cache.
    mask: Tensor
    rotation: tuple[Tensor, Tensor] | None


class Cache:
    """Keys and values for a fixed number of positions of each sequence, allocated once."""

    def __init__(
        self,
        shape: Architecture,
        capacity: int,
        sequences: int,
        device: Device,
        floats: torch.dtype,
    ) -> None:
        self.capacity, self._shape = capacity, shape
        self.positions = device.put(torch.arange(capacity))
        self._seen, self._unseen = device.put(torch.tensor([0, -torch.inf], dtype=floats))
        size = (shape.layers, 2, sequences, shape.kv_heads, capacity, shape.head_size)
        self.contents: Tensor = self._seen.new_zeros(size)
        self.layers = [(keys, values) for keys, values in self.contents]
        self._rotations = None
        if shape.rope_theta:
            table = rotations(capacity, shape.head_size, shape.rope_theta, shape.rope_stretch)
            self._rotations = device.put(table.to(floats))

    def begin_with(self, contents: Tensor) -> None:
        """Those of a shorter cache. If it has one sequence, all of these begin with that."""
        self.contents[..., : contents.shape[-2], :] = contents

    def view(self, positions: Tensor, span: slice) -> View:
        ages = positions[:, None] - self.positions[span]
        visible = ages >= 0
        if self._shape.window:
            visible &= ages < self._shape.window
        sharing = self._shape.heads // self._shape.kv_heads
        mask = torch.where(visible, self._seen, self._unseen).repeat(sharing, 1)
        if self._rotations is None:
            return View(positions, span, mask, None)
        cos, sin = self._rotations.index_select(1, positions)
        return View(positions, span, mask, (cos, sin))


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, store: tuple[Tensor, Tensor], view: View
) -> Tensor:
    """From (sequences, heads, rows, size) to all rows by heads x size. It fills the store."""
    sequences, heads, rows, size = queries.shape
    all_keys = store[0].index_copy_(2, view.positions, keys)[:, :, view.span]
    all_values = store[1].index_copy_(2, view.positions, values)[:, :, view.span]
    # Heads that share keys go as further rows of one head, which every backend has a kernel for.
    grouped = queries.reshape(sequences, keys.shape[1], -1, size)
    mixed = F.scaled_dot_product_attention(grouped, all_keys, all_values, view.mask)
    return mixed.reshape(sequences, heads, rows, size).transpose(1, 2).reshape(-1, heads * size)
