"""Which precision a processor multiplies in, and which form then serves each convolution."""

import math
import os
from dataclasses import dataclass

import torch
from torch import nn

from voicebox.errors import EngineFailed
from voicebox.nn.conv import Conv, Convolution
from voicebox.nn.factors import Factors, direct_factors, fourier_factors, winograd_factors
from voicebox.nn.kernels.target import host_target
from voicebox.nn.tiled_conv import TiledConv

FOURIER_BLOCK_LENGTHS = {7: 24, 11: 32}
# Wider layers run on short signals, and their weights would take 8/3 of the memory.
MAX_WINOGRAD_CHANNELS = 256
# Not keeping larger ones saves Kokoro 150 MB in float32.
KEPT_SPECTRUM_BYTES = 2**23
PRECISION_VARIABLE = "VOICEBOX_PRECISION"


@dataclass(frozen=True)
class Precision:
    name: str
    products: torch.dtype


FLOAT32 = Precision("float32", torch.float32)
MIXED = Precision("mixed", torch.int16)


def native_precisions() -> list[Precision]:
    """Fastest first."""
    return [MIXED, FLOAT32] if host_target().multiplies_pairs else [FLOAT32]


def asked_precision() -> str | None:
    """`int8` is for the weights of the larger engines. To a convolution it means `mixed`."""
    name = os.environ.get(PRECISION_VARIABLE) or None
    available = ("mixed", "int8", "float32") if MIXED in native_precisions() else ("float32",)
    if name and name not in available:
        raise EngineFailed(
            f"{PRECISION_VARIABLE} is {name!r}; this processor runs {', '.join(available)}"
        )
    return name


def choose_precision() -> Precision:
    return FLOAT32 if asked_precision() == FLOAT32.name else native_precisions()[0]


def tune_convolutions(network: nn.Module, precision: Precision) -> None:
    """Replaces every `Conv` below `network`. The result is for inference on the CPU only."""
    for name, child in network.named_children():
        if isinstance(child, Conv):
            setattr(network, name, fastest(child.loaded, precision, KEPT_SPECTRUM_BYTES))
        else:
            tune_convolutions(child, precision)


def fastest(conv: Convolution, precision: Precision, kept_bytes: float = math.inf) -> TiledConv:
    return TiledConv(conv, _best_factors(*conv.weight.shape), precision.products, kept_bytes)


def _best_factors(outputs: int, inputs: int, taps: int) -> Factors:
    if taps in FOURIER_BLOCK_LENGTHS:
        return fourier_factors(taps, FOURIER_BLOCK_LENGTHS[taps])
    if taps == 3 and max(inputs, outputs) <= MAX_WINOGRAD_CHANNELS:
        return winograd_factors(taps)
    return direct_factors(taps)
