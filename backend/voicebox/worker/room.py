"""How much memory another model could take, now or at best, and how many cores."""

import math
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from voicebox import MB
from voicebox.process import THREADS

MODELS_SHARE = 0.6
# In a container this is its own control group, whose limit the machine's figures leave out.
CONTROL_GROUP = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Machine:
    has_gpu: bool
    memory_mb: int  # The most that a model may count on, whatever is running at the moment.


def usual_room_mb(group: Path = CONTROL_GROUP) -> int:
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        total = min(total, int((group / "memory.max").read_text()))
    return int(MODELS_SHARE * total) // MB


def available_mb(group: Path = CONTROL_GROUP) -> int:
    available: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # No group, or a limit of "max".
        limit, used = (int((group / f"memory.{name}").read_text()) for name in ("max", "current"))
        figures = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        available = min(available, limit - used + int(figures["inactive_file"]))
    return available // MB


def thread_settings(group: Path = CONTROL_GROUP) -> dict[str, str]:
    """The libraries count the machine's cores, and stall each other if allowed fewer."""
    if sys.platform != "linux":
        return {}
    allowed = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # No group, or a quota of "max".
        quota, period = map(int, (group / "cpu.max").read_text().split())
        allowed = min(allowed, math.ceil(quota / period))
    is_limited = allowed < (psutil.cpu_count() or 0)
    return {THREADS: str(min(allowed, psutil.cpu_count(False) or allowed))} if is_limited else {}
