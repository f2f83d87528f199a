"""The decoder's one attention, for prompts and steps alike, and the cache that it reads."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.nn.architecture import Architecture
from voicebox.nn.device import Device


@dataclass(frozen=True)
class View:
    """What the rows of one pass are and may see. All layers share it."""

    positions: Tensor
    span: slice  # Of the cache.
    mask: Tensor
    rotation: tuple[Tensor, Tensor] | None


class Cache:
    """Keys and values for a fixed number of positions, allocated once."""

    def __init__(
        self, shape: Architecture, capacity: int, device: Device, floats: torch.dtype
    ) -> None:
        self.capacity, self._shape = capacity, shape
        self.positions = device.put(torch.arange(capacity))
        self._seen, self._unseen = device.put(torch.tensor([0, -torch.inf], dtype=floats))
        size = (shape.layers, 2, 1, shape.kv_heads, capacity, shape.head_size)
        self._all = self._seen.new_zeros(size)
        self.layers = [(keys, values) for keys, values in self._all]
        self._rotations = None
        if shape.rope_theta:
            self._rotations = device.put(_rotations(shape, capacity).to(floats))

    def copy_from(self, other: "Cache", length: int) -> None:
        self._all[..., :length, :] = other._all[..., :length, :]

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


def rotate(x: Tensor, view: View) -> Tensor:
    if view.rotation is None:
        return x
    cos, sin = view.rotation
    return torch.addcmul(x * cos, x.roll(x.shape[-1] // 2, -1), sin)


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, store: tuple[Tensor, Tensor], view: View
) -> Tensor:
    """From (1, heads, rows, size) to (rows, heads x size). The keys and values are stored."""
    _, heads, rows, size = queries.shape
    all_keys = store[0].index_copy_(2, view.positions, keys)[:, :, view.span]
    all_values = store[1].index_copy_(2, view.positions, values)[:, :, view.span]
    # Heads that share keys go as further rows of one head, which every backend has a kernel for.
    grouped = queries.reshape(1, keys.shape[1], -1, size)
    mixed = F.scaled_dot_product_attention(grouped, all_keys, all_values, view.mask)
    return mixed.reshape(heads, rows, size).transpose(0, 1).reshape(rows, -1)


def _rotations(shape: Architecture, capacity: int) -> Tensor:
    exponents = torch.arange(0, shape.head_size, 2, dtype=torch.float32) / shape.head_size
    angles = torch.outer(torch.arange(capacity), 1 / shape.rope_theta**exponents)
    cos, sin = angles.cos(), angles.sin()
    return torch.stack([torch.cat([cos, cos], dim=1), torch.cat([-sin, sin], dim=1)])
