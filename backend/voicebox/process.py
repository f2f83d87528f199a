"""How our processes start, and how they end with their parents."""

import os
import signal
import sys

INTERRUPTED_EXIT_CODE = 130
PR_SET_PDEATHSIG = 1


def open_standard_streams() -> None:
    """A closed one's number would go to the next file opened, and with it whatever is printed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or os.fdopen(0)
    sys.stdout = sys.stdout or os.fdopen(1, "w")
    sys.stderr = sys.stderr or os.fdopen(2, "w")


def own_command(name: str) -> list[str]:
    package = () if getattr(sys, "frozen", False) else ("-P", "-m", "voicebox")
    return [sys.executable, *package, name]


def die_with_parent() -> None:
    """Linux does it even to a process that is stuck in native code."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
