"""Chooses the device for the engines that can use a GPU, by making each candidate compute."""

import logging
import platform
import runpy
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from voicebox.errors import EngineFailed, NoDevice
from voicebox.settings import AUTOMATIC
from voicebox.worker.client import Worker

CPU = "cpu"
# As the desktop app reads them.
KIND_NAMES = {"cuda": "CUDA", "rocm": "ROCm", "xpu": "XPU", "mps": "MPS"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    device: str | None  # None if the one that was asked for does not work.
    reason: str
    hardware: str = ""
    has_fault: bool = False

    @property
    def kind(self) -> str:
        return (self.device or CPU).partition(":")[0]

    @property
    def gpu(self) -> str | None:
        if self.kind == CPU:
            return None
        return f"{KIND_NAMES[self.kind]} ({self.hardware or 'Apple Silicon'})"

    def torch_name(self) -> str:
        if self.device is None:
            raise EngineFailed(self.reason)
        return _torch_name(self.device)


def built_for() -> list[str]:
    """The kinds of GPU that this torch has code for, found without importing it."""
    spec = find_spec("torch")
    assert spec and spec.origin
    version = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    is_built = {
        "cuda": version.get("cuda"),
        "rocm": version.get("hip"),
        "xpu": version.get("xpu"),
        "mps": (platform.system(), platform.machine()) == ("Darwin", "arm64"),
    }
    return [kind for kind, present in is_built.items() if present]


async def choose_device(asked: str, kinds: Sequence[str], stall_seconds: int) -> Choice:
    if asked == CPU:
        return Choice(CPU, "Set by --device")
    if asked != AUTOMATIC:
        try:
            if (kind := asked.partition(":")[0]) not in kinds:
                raise EngineFailed(f"this build of torch has no {KIND_NAMES[kind]} support")
            return Choice(asked, "Set by --device", await _trial(asked, stall_seconds))
        except (EngineFailed, OSError) as failure:
            return _faulty(None, f"--device {asked} cannot be used: {failure}")
    faults = []
    for kind in kinds:
        try:
            return Choice(kind, "It passed a trial operation", await _trial(kind, stall_seconds))
        except NoDevice:
            continue
        except (EngineFailed, OSError) as failure:
            faults.append(f"{KIND_NAMES[kind]} failed a trial operation: {failure}")
    if faults:
        return _faulty(CPU, "; ".join(faults))
    if kinds:
        return Choice(CPU, f"No {' or '.join(KIND_NAMES[kind] for kind in kinds)} device was found")
    return Choice(CPU, "This build of torch has no GPU support")


def _faulty(device: str | None, reason: str) -> Choice:
    log.warning(reason)
    return Choice(device, reason, has_fault=True)


async def _trial(device: str, stall_seconds: int) -> str:
    """In a process of its own, since a wrong driver may crash or hang it."""
    worker = await Worker.start(stall_seconds)
    try:
        return await worker.try_device(_torch_name(device))
    finally:
        await worker.stop()


def _torch_name(device: str) -> str:
    return device.replace("rocm", "cuda")
