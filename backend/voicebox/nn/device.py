"""Where a network computes."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.errors import NoDevice

# For activations, caches and the libraries' own needs.
WORKING_BYTES = 2**30
TRIAL_TOLERANCE = 0.05

Step = Callable[[], tuple[Tensor, ...]]


class Device:
    """A GPU, by torch's name for it. `open_device` also gives the processor."""

    is_processor = False

    def __init__(self, name: str) -> None:
        self.name, self._device = name, torch.device(name)

    @property
    def has_bfloat16(self) -> bool:
        if self._device.type == "mps":
            return torch.backends.mps.is_macos_or_newer(14, 0)
        module = torch.get_device_module(self._device)
        return bool(module.is_bf16_supported(including_emulation=False))

    @property
    def has_graphs(self) -> bool:
        return self._device.type == "cuda" and not torch.version.hip

    def put(self, tensor: Tensor) -> Tensor:
        return tensor.to(self._device)

    def room_for_weights(self) -> int:
        if self._device.type == "mps":
            free = torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
        else:
            free, _ = torch.get_device_module(self._device).mem_get_info()
        return max(0, free - WORKING_BYTES)

    def allocated_bytes(self) -> int:
        if self._device.type == "mps":
            return torch.mps.current_allocated_memory()
        return int(torch.get_device_module(self._device).memory_allocated())

    def left_in_ram(self, size_in_bytes: int) -> int:
        """How much of a model's weights it has no room for."""
        return max(0, size_in_bytes - (0 if self.is_processor else self.room_for_weights()))

    def release_unused(self) -> None:
        torch.get_device_module(self._device).empty_cache()

    def capture(self, step: Step) -> Step:
        """Each call of the result repeats the step's kernels, on the same tensors."""
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            step()  # Libraries set themselves up at their first call, which cannot be captured.
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, stream=stream):
            results = step()

        def replay() -> tuple[Tensor, ...]:
            graph.replay()
            return results

        return replay


class Processor(Device):
    is_processor = True


def open_device(name: str) -> Device:
    device = torch.device(name)
    if device.type == "cpu":
        return Processor(name)
    if device.index is not None:
        torch.get_device_module(device).set_device(device.index)
    return Device(name)


def try_device(name: str) -> str:
    """Returns the hardware's name. A driver can list a GPU that this torch has no kernels for."""

    def work(x: Tensor) -> Tensor:
        heard = F.scaled_dot_product_attention(x, x, x)[0] @ x[0].mT
        return F.conv1d(heard, x[0, :, :, :3]).cpu()

    module = torch.get_device_module(name)
    if not module.is_available():
        raise NoDevice("no such GPU, or no driver for it, was found")
    x = torch.rand(1, 2, 16, 64, generator=torch.Generator().manual_seed(0)) - 0.4
    found, expected = work(open_device(name).put(x)), work(x)
    if not (found - expected).abs().max() <= TRIAL_TOLERANCE * expected.abs().max():
        raise ArithmeticError("it computes wrong results")
    describe = getattr(module, "get_device_name", None)
    return str(describe()) if describe else ""
