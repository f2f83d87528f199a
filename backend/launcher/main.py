"""The executable's entry point: unpacks the application on first use, then becomes it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from launcher import bundles
from launcher.cache import unpacked
from voicebox import APP_NAME, LAUNCHER_PID_VARIABLE
from voicebox.folders import cache_folder
from voicebox.process import INTERRUPTED_EXIT_CODE, open_standard_streams

DIGEST_FILE = "payload.sha256"
VERSION_CHARS = 16


def main() -> int:
    open_standard_streams()
    bundle = Path(sys._MEIPASS)  # type: ignore[attr-defined]
    digest, bootloader = (bundle / DIGEST_FILE).read_text(), bundles.bootloader_pid(bundle)
    root = cache_folder() / "app"

    def unpack(folder: Path) -> None:
        from launcher import payload

        payload.unpack(Path(sys.executable), digest, folder)

    try:
        bundles.remove_abandoned(bundle)
        program = unpacked(root, digest[:VERSION_CHARS], unpack) / APP_NAME
        command = [str(program), *sys.argv[1:]]
        if sys.platform == "win32":
            # Ctrl-C reaches the application too, and `call` would kill it as it stops cleanly.
            signal.signal(signal.SIGINT, lambda *_: None)
            return subprocess.call(command, env=_environment(bootloader))
        if os.getppid() != bootloader:
            return 1  # It was killed while we unpacked, and nobody is waiting for us.
        bundles.empty(bundle)
        os.execve(program, command, _environment(bootloader))
    except OSError as error:
        print(f"{APP_NAME}: cannot start from {root}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED_EXIT_CODE


def _environment(bootloader: int) -> dict[str, str]:
    """Ours, without what PyInstaller's bootloader set up for the launcher."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("_PYI_") and name != "LD_LIBRARY_PATH"
    }
    if original := environment.pop("LD_LIBRARY_PATH_ORIG", None):
        environment["LD_LIBRARY_PATH"] = original
    return environment | {LAUNCHER_PID_VARIABLE: str(bootloader)}


if __name__ == "__main__":
    sys.exit(main())
