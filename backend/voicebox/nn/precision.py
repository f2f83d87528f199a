"""Which precision a processor multiplies in, and which form then serves each convolution."""

import math
import os
from dataclasses import dataclass

import torch
from torch import nn

from voicebox.errors import EngineFailed
from voicebox.nn.conv import Conv, Convolution
from voicebox.nn.factors import Factors, direct_factors, fourier_factors, winograd_factors
from voicebox.nn.fused_lstm import FusedLstm
from voicebox.nn.kernels.target import host_target
from voicebox.nn.tiled_conv import TiledConv

# A longer block saves products, but its transformed weights take more memory.
FOURIER_BLOCK_LENGTHS = {7: 24, 11: 32}
NARROW_BLOCK_LENGTH, WIDE_BLOCK_LENGTH = 8, 4
MAX_NARROW_CHANNELS = 256
# Not keeping larger transformed weights saves Kokoro 150 MB in float32.
KEPT_FLOAT_BYTES = 2**23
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


def tune(network: nn.Module, precision: Precision) -> None:
    """Replaces every `Conv` and LSTM below `network`. The result is for inference on the CPU."""
    kept_bytes = KEPT_FLOAT_BYTES if precision is FLOAT32 else math.inf
    for name, child in network.named_children():
        if isinstance(child, Conv):
            setattr(network, name, fastest(child.loaded, precision, kept_bytes))
        elif isinstance(child, nn.LSTM):
            setattr(network, name, FusedLstm(child))
        else:
            tune(child, precision)


def fastest(conv: Convolution, precision: Precision, kept_bytes: float = math.inf) -> TiledConv:
    return TiledConv(conv, _best_factors(conv, precision), precision.products, kept_bytes)


def _best_factors(conv: Convolution, precision: Precision) -> Factors:
    outputs, inputs, taps = conv.weight.shape
    if taps in FOURIER_BLOCK_LENGTHS:
        return fourier_factors(taps, FOURIER_BLOCK_LENGTHS[taps])
    if taps == 3 and max(inputs, outputs) <= MAX_NARROW_CHANNELS:
        return winograd_factors(taps, NARROW_BLOCK_LENGTH)
    if taps == 3 and precision is MIXED:
        return winograd_factors(taps, WIDE_BLOCK_LENGTH)
    return direct_factors(taps)
