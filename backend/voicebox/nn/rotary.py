"""Rotary positions, which pair each number of a head with the one half a head away."""

import math

import torch
from torch import Tensor

from voicebox.nn.architecture import RopeStretch


def rotations(count: int, size: int, theta: float, stretch: RopeStretch | None = None) -> Tensor:
    """The two (count, size) tables that `rotate` takes."""
    rates = 1 / theta ** (torch.arange(0, size, 2, dtype=torch.float32) / size)
    if stretch:
        few, many = stretch.slowed_below_turns, stretch.kept_above_turns
        turns = rates * stretch.context / math.tau
        rates = (rates / stretch.factor).lerp(rates, ((turns - few) / (many - few)).clamp(0, 1))
    angles = torch.outer(torch.arange(count), rates)
    cos, sin = angles.cos(), angles.sin()
    return torch.stack([torch.cat([cos, cos], dim=1), torch.cat([-sin, sin], dim=1)])


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return torch.addcmul(x * cos, x.roll(x.shape[-1] // 2, -1), sin)
