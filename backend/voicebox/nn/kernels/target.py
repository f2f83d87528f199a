"""The instructions that kernels may use: torch's, so `ATEN_CPU_CAPABILITY` caps both."""

import platform
from typing import NamedTuple

import torch


class Target(NamedTuple):
    processor: str  # This and the features are LLVM's names.
    lanes: int  # The float32 values in a vector.
    registers: int
    features: str = ""

    @property
    def multiplies_pairs(self) -> bool:
        """A vector of 16-bit integers takes no longer than one of half as many floats."""
        return self.processor != "generic"


def host_target() -> Target:
    level, has = torch.backends.cpu.get_cpu_capability(), torch.cpu.get_capabilities().get
    if level == "AVX512":
        return Target("x86-64-v4", 16, 32, "+avx512vnni,+fast-dpwssd" if has("avx512_vnni") else "")
    if level == "AVX2":
        # A processor that was capped should be timed as one that has AVX2 alone.
        is_vnni = has("avx_vnni") and not has("avx512_f")
        return Target("x86-64-v3", 8, 16, "+avxvnni,+fast-dpwssd" if is_vnni else "")
    return Target("generic", 4, 32 if platform.machine().lower() in ("arm64", "aarch64") else 16)
