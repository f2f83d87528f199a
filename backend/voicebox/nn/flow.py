"""Solves a flow from noise, at time 0, to data, at time 1."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from torch import Tensor

# Of a state, for the step from one time to the next.
Velocity = Callable[[Tensor, float, float], Tensor]


def solve(velocity: Velocity, noise: Tensor, times: Sequence[float]) -> Tensor:
    """By Euler's method."""
    x = noise
    for now, later in pairwise(times):
        x = x.add(velocity(x, now, later), alpha=later - now)
    return x


def guide(predictions: Tensor, strength: float) -> Tensor:
    """Classifier-free guidance: the first, pushed away from the second if there is one."""
    told = predictions[0]
    return told + strength * (told - predictions[1]) if len(predictions) > 1 else told
