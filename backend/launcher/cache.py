"""Keeps one whole unpacked copy of the application for each version that is in use."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

IN_USE_FILE = ".in-use"
CONTENTS_FILE = ".contents"
SCRATCH = "scratch"


def unpacked(root: Path, version: str, unpack: Callable[[Path], None]) -> Path:
    """The version's folder, marked as in use for as long as this process or its successor runs."""
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = root / version
    with FileLock(root / "unpack.lock"):
        for other in list(root.iterdir()):
            if other.is_dir() and other != folder:
                _remove_unless_in_use(other)
        if not _is_whole(folder):
            _renew(folder, unpack)
        _mark_in_use(folder)
    return folder


def _signature(path: str) -> list[int]:
    """Cleaners, virus scanners and edits change these. Reading every file would take seconds."""
    found = os.lstat(path)
    return [found.st_mode, found.st_size, int(found.st_mtime)]


def _is_whole(folder: Path) -> bool:
    try:
        contents = json.loads((folder / CONTENTS_FILE).read_bytes())
        return all(_signature(f"{folder}/{name}") == signature for name, signature in contents)
    except (OSError, ValueError):
        return False


def _renew(folder: Path, unpack: Callable[[Path], None]) -> None:
    scratch = folder.with_name(SCRATCH)
    try:
        unpack(scratch)
        files = (path for path in scratch.rglob("*") if not path.is_dir())
        contents = [(str(path.relative_to(scratch)), _signature(str(path))) for path in files]
        (scratch / CONTENTS_FILE).write_text(json.dumps(contents))
        if folder.exists():
            with suppress(OSError):  # A server that runs from the damaged copy keeps its claim.
                (folder / IN_USE_FILE).rename(scratch / IN_USE_FILE)
            _discard(folder)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _mark_in_use(folder: Path) -> None:
    # Windows needs no mark: it refuses to rename a folder that a program is running from.
    if sys.platform != "win32":
        import fcntl

        descriptor = os.open(folder / IN_USE_FILE, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        os.set_inheritable(descriptor, True)


def _remove_unless_in_use(folder: Path) -> None:
    with suppress(OSError):
        if sys.platform != "win32":
            import fcntl

            with (folder / IN_USE_FILE).open("a") as mark:
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
        _discard(folder)


def _discard(folder: Path) -> None:
    """Renamed first, so that what cannot be deleted is at least out of the way."""
    discarded = folder.rename(folder.with_name(f"discarded-{os.urandom(4).hex()}"))
    shutil.rmtree(discarded, ignore_errors=True)
