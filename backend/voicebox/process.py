"""How our processes start, and how they end with their parents."""

import io
import os
import signal
import sys

INTERRUPTED_EXIT_CODE = 130
OPEN_FILES = 10_240  # The most that every macOS allows.
PR_SET_PDEATHSIG = 1
# torch and CTranslate2 read this by themselves.
THREADS = "OMP_NUM_THREADS"


def open_standard_streams() -> None:
    """A closed one's number would go to the next file opened, and with it whatever is printed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or os.fdopen(0)
    sys.stdout = sys.stdout or os.fdopen(1, "w")
    sys.stderr = sys.stderr or os.fdopen(2, "w")
    # Windows writes to a pipe in its ANSI code page, which lacks most of the world's letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def allow_many_files() -> None:
    """Each connection is one. macOS starts with 256, which would leave none for the audio."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def ignore_hangups() -> None:
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)


def own_command(name: str) -> list[str]:
    package = () if getattr(sys, "frozen", False) else ("-P", "-m", "voicebox")
    return [sys.executable, *package, name]


def die_with_parent() -> None:
    """Linux does it even to a process that is stuck in native code."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
