"""Which precision the processor multiplies in."""

import os

import torch

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16}


def choose_precision() -> torch.dtype:
    """`VOICEBOX_PRECISION` if set, else bfloat16 where it is native. Emulated, it is slower."""
    name = os.environ.get("VOICEBOX_PRECISION")
    if not name:
        return torch.bfloat16 if _has_native_bfloat16() else torch.float32
    if name not in PRECISIONS:
        raise ValueError(f"VOICEBOX_PRECISION is {name!r}; use {' or '.join(PRECISIONS)}")
    return PRECISIONS[name]


def _has_native_bfloat16() -> bool:
    return bool(
        torch.backends.mkldnn.is_available()
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
