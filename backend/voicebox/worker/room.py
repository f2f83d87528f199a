"""How much memory another model could take."""

from contextlib import suppress
from pathlib import Path

import psutil

MB = 2**20
# In a container this is its own control group, whose limit the machine's figures leave out.
CONTROL_GROUP = Path("/sys/fs/cgroup")


def available_mb(group: Path = CONTROL_GROUP) -> int:
    available: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # No group, or a limit of "max".
        limit, used = (int((group / f"memory.{name}").read_text()) for name in ("max", "current"))
        figures = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
        available = min(available, limit - used + int(figures["inactive_file"]))
    return available // MB
