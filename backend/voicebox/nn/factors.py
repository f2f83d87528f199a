"""Ways to write a short convolution as a few products between transformed signal and kernel."""

import math
from dataclasses import dataclass
from functools import cache, reduce

import torch
from torch import Tensor

# With infinity. More points would lose too many digits.
WINOGRAD_POINTS = (0, 1, -1, 2, -0.5, -2, 0.5)


@dataclass(frozen=True, eq=False)
class Factors:
    """Real matrices such that `output @ ((signal @ block) * (weight @ kernel))` correlates.

    `signal` and `output` are in sparse stages, in the order that they apply.
    """

    signal: tuple[Tensor, ...]
    weight: Tensor
    output: tuple[Tensor, ...]

    @property
    def block_length(self) -> int:
        return self.signal[0].shape[1]

    @property
    def terms(self) -> int:
        return self.weight.shape[0]

    @property
    def hop(self) -> int:
        """How many outputs a block gives."""
        return self.output[-1].shape[0]

    @property
    def gain(self) -> float:
        """No term is larger than this, for a block whose Euclidean length is one."""
        return float(reduce(torch.matmul, reversed(self.signal)).norm(dim=1).max())


@cache
def direct_factors(taps: int) -> Factors:
    return Factors((torch.eye(taps),), torch.eye(taps), (torch.ones(1, taps),))


@cache
def winograd_factors(taps: int, length: int) -> Factors:
    """Polynomials multiplied by their values at a few points: one product for each step."""
    points = torch.tensor(WINOGRAD_POINTS[: length - 1], dtype=torch.float64)

    def values(terms: int) -> Tensor:
        return torch.cat([points[:, None] ** torch.arange(terms), torch.eye(terms)[-1:]])

    signal, weight = values(length).inverse().T, values(taps)
    # Terms share a scale when they are rounded, so they should be of one size.
    signal_sizes, weight_sizes = (part.norm(dim=1, keepdim=True) for part in (signal, weight))
    output = values(length - taps + 1) * signal_sizes * weight_sizes
    return Factors((signal / signal_sizes,), weight / weight_sizes, (output.T,))


@cache
def fourier_factors(taps: int, length: int) -> Factors:
    """About two products for each output, whatever the taps.

    The frequencies are the odd multiples of half a bin, so none is purely real and all are
    treated alike. Each complex product takes three real ones, by Gauss's identity.
    """
    bins = length // 2
    stages = _fast_transform(bins)

    def of_parts(*rows: tuple[int, int]) -> Tensor:
        return torch.kron(torch.tensor(rows, dtype=torch.float64), torch.eye(bins))

    spectrum = reduce(torch.matmul, reversed(stages))[:, :taps] / bins
    *inverse, last = (stage.T for stage in reversed(stages))
    return Factors(
        (*stages, of_parts((1, 1), (1, 0), (0, 1))),
        of_parts((1, 0), (1, 1), (-1, 1)) @ spectrum,
        (of_parts((1, 1), (0, -1), (1, 0)).T, *inverse, last[: length - taps + 1]),
    )


def _fast_transform(bins: int) -> list[Tensor]:
    """Stages that act on all the real parts followed by all the imaginary ones.

    A block is a polynomial modulo `x^bins - i`. Each stage splits every modulus into factors,
    until what is left are its values at the roots.
    """
    stages, angles, degree = [], torch.tensor([math.pi / 2], dtype=torch.float64), bins
    while degree > 1:
        radix = next(factor for factor in range(2, degree + 1) if degree % factor == 0)
        degree //= radix
        steps = torch.arange(radix, dtype=torch.float64)
        roots = (angles[:, None] + 2 * math.pi * steps) / radix
        powers = torch.block_diag(*torch.exp(1j * roots[:, :, None] * steps))
        real, imaginary = (
            torch.kron(p.contiguous(), torch.eye(degree)) for p in (powers.real, powers.imag)
        )
        stages.append(
            torch.cat([torch.cat([real, -imaginary], 1), torch.cat([imaginary, real], 1)])
        )
        angles = roots.flatten()
    return stages
