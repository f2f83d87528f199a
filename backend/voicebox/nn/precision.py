"""Which precision a processor multiplies in, and which convolution then serves each layer."""

import math
import os
from dataclasses import dataclass

import torch
from torch import nn

from voicebox.errors import EngineFailed
from voicebox.nn.conv import Conv, Convolution
from voicebox.nn.int8_conv import Int8Conv
from voicebox.nn.spectral_conv import (
    FOURIER_BLOCK_LENGTHS,
    SpectralConv,
    fourier_factors,
    winograd_factors,
)
from voicebox.nn.tiled_conv import DirectConv, TiledConv

# A narrower layer saves too few products to repay transforming or quantising its input.
MIN_WIDE_CHANNELS = 64
# Wider layers run on short signals, and their weights would take 8/3 of the memory.
MAX_WINOGRAD_CHANNELS = 256
# Not keeping larger ones saves Kokoro 150 MB in float32, for 1% of its time.
KEPT_SPECTRUM_BYTES = 2**23
PRECISION_VARIABLE = "VOICEBOX_PRECISION"


@dataclass(frozen=True)
class Precision:
    name: str
    floats: torch.dtype
    int8_taps: tuple[int, ...] = ()


FLOAT32 = Precision("float32", torch.float32)
INT8 = Precision("int8", torch.float32, int8_taps=(3, 7, 11))
# From seven taps up, the Fourier form in bfloat16 is faster than the direct form in int8.
MIXED = Precision("mixed", torch.bfloat16, int8_taps=(3,))


def native_precisions() -> list[Precision]:
    """Fastest first. Emulated, the narrow types are slower, and int8 can overflow."""
    features = torch.cpu.get_capabilities()
    vnni = features.get("avx512_vnni") or features.get("avx_vnni")
    if not (vnni and torch.backends.mkldnn.is_available()):
        return [FLOAT32]
    return [MIXED, INT8, FLOAT32] if features.get("avx512_bf16") else [INT8, FLOAT32]


def choose_precision() -> Precision:
    available = {precision.name: precision for precision in native_precisions()}
    name = os.environ.get(PRECISION_VARIABLE) or next(iter(available))
    if name not in available:
        raise EngineFailed(
            f"{PRECISION_VARIABLE} is {name!r}; this processor runs {', '.join(available)}"
        )
    return available[name]


def tune_convolutions(network: nn.Module, precision: Precision) -> None:
    """Replaces every `Conv` below `network`. The result is for inference on the CPU only."""
    for name, child in network.named_children():
        if isinstance(child, Conv):
            setattr(network, name, fastest(child.loaded, precision, KEPT_SPECTRUM_BYTES))
        else:
            tune_convolutions(child, precision)


def fastest(conv: Convolution, precision: Precision, kept_bytes: float = math.inf) -> TiledConv:
    outputs, inputs, taps = conv.weight.shape
    wide = min(inputs, outputs) >= MIN_WIDE_CHANNELS
    if wide and taps in precision.int8_taps:
        return Int8Conv(conv)
    if wide and taps in FOURIER_BLOCK_LENGTHS:
        return SpectralConv(conv, fourier_factors(taps), precision.floats, kept_bytes)
    is_small = max(inputs, outputs) <= MAX_WINOGRAD_CHANNELS
    if wide and is_small and taps == 3 and precision.floats == torch.float32:
        return SpectralConv(conv, winograd_factors(taps), precision.floats, kept_bytes)
    return DirectConv(conv, precision.floats)
