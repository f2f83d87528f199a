"""On AMD's processors, MKL runs torch's `sin` and `exp` in SSE2, at half the speed or less."""

import os
import sys

import torch

# Intel does not document it, and its value indexes a table of kernels that may change between
# releases. MKL reads it at its first such call.
KERNELS_VARIABLE, AVX2_KERNELS = "MKL_VML_DEBUG_CPU_TYPE", "3"
CHECKED_RELEASE = "Math Kernel Library Version 2024.2-"


def use_avx2_on_amd() -> None:
    features = torch.cpu.get_capabilities()
    is_amd = str(features.get("cpu_name")).startswith("AMD")
    is_checked = sys.platform == "linux" and CHECKED_RELEASE in torch.__config__.show()
    if is_amd and is_checked and features.get("avx2") and features.get("fma3"):
        os.environ.setdefault(KERNELS_VARIABLE, AVX2_KERNELS)
