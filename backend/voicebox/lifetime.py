"""When the server stops by itself: on request, or once the process that started it is gone."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

import psutil

from voicebox.process import ignore_hangups

KEEP_RUNNING_FILE = ".keep-running"
PARENT_POLL_SECONDS = 2
# An exiting desktop app gets this long to ask for the server to stay.
PARENT_GRACE_SECONDS = 1
# The desktop app kills the launcher and starts another on the same port a second later.
LAUNCHER_POLL_SECONDS = 0.1

log = logging.getLogger(__name__)


class Lifetime:
    def __init__(self) -> None:
        self.stop = asyncio.Event()
        self._outlives_parent = False

    def outlive_parent(self) -> None:
        self._outlives_parent = True
        ignore_hangups()

    async def watch_parent(self, pid: int, data_folder: Path) -> None:
        if (parent := _find(pid)) is None:
            log.warning("Process %d is not running, so the watchdog stays off", pid)
            return
        sentinel = data_folder / KEEP_RUNNING_FILE
        _remove(sentinel)
        await _exit_of(parent, PARENT_POLL_SECONDS)
        await asyncio.sleep(PARENT_GRACE_SECONDS)
        if self._outlives_parent or sentinel.exists():
            log.info("Process %d has ended, and the server was asked to stay", pid)
            self.outlive_parent()
            _remove(sentinel)
        else:
            log.info("Process %d has ended, so the server stops", pid)
            self.stop.set()

    async def watch_launcher(self, pid: int) -> None:
        """Whoever kills the executable's process means the server, which is its child."""
        if launcher := _find(pid):
            await _exit_of(launcher, LAUNCHER_POLL_SECONDS)
        self.stop.set()


def _remove(sentinel: Path) -> None:
    with suppress(OSError):
        sentinel.unlink()


def _find(pid: int) -> psutil.Process | None:
    try:
        return psutil.Process(pid)
    except (psutil.NoSuchProcess, OverflowError):
        return None


async def _exit_of(process: psutil.Process, poll_seconds: float) -> None:
    try:
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            await asyncio.sleep(poll_seconds)
    except psutil.NoSuchProcess:
        pass
