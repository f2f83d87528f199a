"""Activations of a vector, to about float32's accuracy."""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

from voicebox.nn.kernels.code import Value

MANTISSA_BITS, EXPONENT_BIAS = 23, 127
# A sum with this has no bits left for a fraction, so its last bits are the nearest whole number.
ROUNDER: float = 1.5 * 2**MANTISSA_BITS
DEGREE = 5
LARGEST_POWER = 100


def larger(a: Value, b: Value) -> Value:
    return (b < a).choose(a, b)


def snake(y: Value) -> Value:
    """`y + sin(y)^2`."""
    angle = y - (y * (1 / math.pi) + ROUNDER - ROUNDER) * math.pi
    square = angle * angle
    ratio = _fitted(lambda s: np.sin(s**0.5) ** 2 / s, 0, (math.pi / 2) ** 2, square)
    return ratio * square + y


def sigmoid(x: Value) -> Value:
    code, limit = x.code, x.like(LARGEST_POWER)
    power = larger(x.like(-LARGEST_POWER), x * -math.log2(math.e))
    power = (limit < power).choose(limit, power)
    whole = power + (ROUNDER + EXPONENT_BIAS)
    exponent = code.emit(code.vector("i32"), f"shl {whole.as_('i32')}, splat (i32 {MANTISSA_BITS})")
    fraction = power - (whole - (ROUNDER + EXPONENT_BIAS))
    return x.like(1) / (_fitted(np.exp2, -0.5, 0.5, fraction) * exponent.as_("float") + 1)


def tanh(x: Value) -> Value:
    return sigmoid(x + x) * 2 - 1


def _fitted(
    function: Callable[[NDArray[np.float64]], NDArray[np.float64]],
    low: float,
    high: float,
    x: Value,
) -> Value:
    """The polynomial that is nearest to `function` between `low` and `high`."""
    nearest = Chebyshev.interpolate(function, DEGREE, (low, high))
    highest, *others = nearest.convert(kind=Polynomial).coef[::-1]
    total = x.like(highest)
    for coefficient in others:
        total = total * x + coefficient
    return total
