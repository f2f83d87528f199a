"""Solves a flow from noise, at time 0, to data, at time 1."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor

SLOWEST_WAVE = 1e4

# Of a state, for the step from one time to the next.
Velocity = Callable[[Tensor, float, float], Tensor]


def solve(velocity: Velocity, noise: Tensor, times: Sequence[float]) -> Tensor:
    """By Euler's method."""
    x = noise
    for now, later in pairwise(times):
        x = x.add(velocity(x, now, later), alpha=later - now)
    return x


def time_waves(times: Tensor, size: int) -> Tensor:
    """A row of cosines and then sines for each time."""
    angles = torch.outer(times, wave_rates(size // 2))
    return torch.cat([angles.cos(), angles.sin()], dim=1)


def wave_rates(count: int) -> Tensor:
    return (torch.arange(count) * (-math.log(SLOWEST_WAVE) / count)).exp()


def guide(predictions: Tensor, strength: float | Tensor) -> Tensor:
    """Classifier-free guidance: the first, pushed away from the second if there is one."""
    told = predictions[0]
    return told + strength * (told - predictions[1]) if len(predictions) > 1 else told
