"""How a transformer's weights are held, on each kind of device."""

from dataclasses import dataclass

import torch

from voicebox.nn.device import Device
from voicebox.nn.linear import Bfloat16Linear, HalfLinear, Int8Linear, Linear, PackedLinear
from voicebox.nn.precision import asked_precision


@dataclass(frozen=True)
class Format:
    name: str
    linear: type[Linear]
    bytes_per_weight: int
    floats: torch.dtype = torch.float32

    @property
    def has_onednn(self) -> bool:
        """It is for an x86 processor."""
        return self.linear is not Linear

    @property
    def exact(self) -> "Format":
        """For the parts of a model that must stay in float32."""
        return PACKED_FLOAT32 if self.has_onednn else FLOAT32

    @property
    def for_flows(self) -> "Format":
        """Narrow weights alone do nothing for a flow, so only `int8`, which is asked for, helps."""
        is_narrow = self is INT8 and torch.cpu.get_capabilities().get("avx512_bf16")
        return BFLOAT16_PRODUCTS if is_narrow else self.exact


FLOAT32 = Format("float32", Linear, 4)
# Not float16, whose range these models' activations pass.
BFLOAT16 = Format("bfloat16", Linear, 2, torch.bfloat16)
PACKED_FLOAT32 = Format("float32", PackedLinear, 4)
BFLOAT16_PRODUCTS = Format("bfloat16 products", Bfloat16Linear, 2)
MIXED = Format("mixed", HalfLinear, 2)
INT8 = Format("int8", Int8Linear, 1)


def choose_format(device: Device) -> Format:
    asked = asked_precision() or MIXED.name
    if not device.is_processor:
        return BFLOAT16 if device.has_bfloat16 and asked != FLOAT32.name else FLOAT32
    has_kernels = "fbgemm" in torch.backends.quantized.supported_engines
    if not (has_kernels and torch.cpu.get_capabilities().get("avx2")):
        return FLOAT32
    return next(form for form in (MIXED, INT8, PACKED_FLOAT32) if form.name == asked)
