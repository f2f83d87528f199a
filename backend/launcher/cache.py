"""Keeps one unpacked copy of the application for each version that is in use."""

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

IN_USE_FILE = ".in-use"
SCRATCH = "scratch"


def unpacked(root: Path, version: str, unpack: Callable[[Path], None]) -> Path:
    """The version's folder, marked as in use for as long as this process or its successor runs."""
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder, scratch = root / version, root / SCRATCH
    with FileLock(root / "unpack.lock"):
        for other in root.iterdir():
            if other.is_dir() and other != folder:
                _remove_unless_in_use(other, scratch)
        if not folder.exists():
            unpack(scratch)
            scratch.rename(folder)
        _mark_in_use(folder)
    return folder


def _mark_in_use(folder: Path) -> None:
    # Windows needs no mark: it refuses to rename a folder that a program is running from.
    if sys.platform != "win32":
        import fcntl

        descriptor = os.open(folder / IN_USE_FILE, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        os.set_inheritable(descriptor, True)


def _remove_unless_in_use(folder: Path, scratch: Path) -> None:
    with suppress(OSError):
        if sys.platform != "win32":
            import fcntl

            with (folder / IN_USE_FILE).open("a") as mark:
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Renamed first, so that a version's folder is always whole or absent.
        shutil.rmtree(scratch, ignore_errors=True)
        folder.rename(scratch)
        shutil.rmtree(scratch)
