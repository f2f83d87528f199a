"""The temporary folders into which PyInstaller's bootloader extracts the launcher.

It removes its own on exit, but the desktop app ends it with SIGKILL.
"""

import shutil
from pathlib import Path

from voicebox import APP_NAME

# Tells our folders from those of other programs.
MARKER_FILE = f"!{APP_NAME}"
PREFIX, PID_DIGITS = "_MEI", 8


def bootloader_pid(bundle: Path) -> int:
    return int(bundle.name.removeprefix(PREFIX)[:PID_DIGITS], 16)


def remove_abandoned(own: Path) -> None:
    for marker in list(own.parent.glob(f"{PREFIX}{'[0-9a-f]' * PID_DIGITS}*/{MARKER_FILE}")):
        if marker.parent != own:
            import psutil

            if not psutil.pid_exists(bootloader_pid(marker.parent)):
                shutil.rmtree(marker.parent, ignore_errors=True)


def empty(bundle: Path) -> None:
    """The bootloader would complain of a folder that is gone altogether."""
    for entry in bundle.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif entry.name != MARKER_FILE:
            entry.unlink()
