"""Activations of a vector."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from voicebox.nn.kernels.code import Value

# A sum with this has no bits left for a fraction, so it is rounded to a whole number.
ROUNDER = 1.5 * 2**23
SINE_DEGREE = 5


def larger(a: Value, b: Value) -> Value:
    return (b < a).choose(a, b)


def snake(y: Value) -> Value:
    """`y + sin(y)^2`, to float32's accuracy."""
    angle = y - (y * (1 / math.pi) + ROUNDER - ROUNDER) * math.pi
    square = angle * angle
    ratio = Chebyshev.interpolate(
        lambda s: np.sin(np.sqrt(s)) ** 2 / s, SINE_DEGREE, (0, (math.pi / 2) ** 2)
    )
    highest, *others = ratio.convert(kind=Polynomial).coef[::-1]
    total = y.like(highest)
    for coefficient in others:
        total = total * square + coefficient
    return total * square + y
