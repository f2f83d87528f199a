"""Disk space held back, since even deleting something has to write to the database first."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 2**20


class Reserve:
    def __init__(self, folder: Path) -> None:
        self._path = folder / ".reserve"

    def release_if_full(self) -> None:
        with suppress(OSError):
            if self._free_bytes() < RESERVE_BYTES:
                self._path.unlink()

    def restore(self) -> None:
        with suppress(OSError):
            is_whole = self._path.exists() and self._path.stat().st_size == RESERVE_BYTES
            if not is_whole and self._free_bytes() > 2 * RESERVE_BYTES:
                # Zeros would take no room on a file system that compresses.
                self._path.write_bytes(os.urandom(RESERVE_BYTES))

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._path.parent).free
