"""The executable's entry point: unpacks the application on first use, then becomes it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from launcher.cache import unpacked
from voicebox import APP_NAME, LAUNCHER_PID_VARIABLE
from voicebox.folders import cache_folder

DIGEST_FILE = "payload.sha256"
VERSION_CHARS = 16


def main() -> int:
    bundle = Path(sys._MEIPASS)  # type: ignore[attr-defined]
    digest = (bundle / DIGEST_FILE).read_text()
    root = cache_folder() / "app"

    def unpack(folder: Path) -> None:
        from launcher import payload

        payload.unpack(Path(sys.executable), digest, folder)

    try:
        program = unpacked(root, digest[:VERSION_CHARS], unpack) / APP_NAME
        command = [str(program), *sys.argv[1:]]
        if sys.platform == "win32":
            return subprocess.call(command, env=_environment())
        # The bootloader clears this on exit, but the desktop app ends it with SIGKILL.
        for entry in bundle.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        os.execve(program, command, _environment())
    except OSError as error:
        print(f"{APP_NAME}: cannot start from {root}: {error}", file=sys.stderr)
        return 1


def _environment() -> dict[str, str]:
    """Ours, without what PyInstaller's bootloader set up for the launcher."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("_PYI_") and name != "LD_LIBRARY_PATH"
    }
    if original := environment.pop("LD_LIBRARY_PATH_ORIG", None):
        environment["LD_LIBRARY_PATH"] = original
    return environment | {LAUNCHER_PID_VARIABLE: str(os.getppid())}


if __name__ == "__main__":
    sys.exit(main())
