# The one file that users get. Everything here but the payload is extracted at each launch.
import sys
from pathlib import Path

from launcher.bundles import MARKER_FILE
from voicebox import APP_NAME

BACKEND = Path(SPECPATH).parent.parent / "backend"
WORK = Path(workpath).parent
UNUSED = [
    "_hashlib", "_ssl", "ssl", "_decimal", "bz2", "lzma", "sqlite3", "readline", "pyexpat",
    "cffi", "_cffi_backend", "zstandard.backend_cffi", "zstandard._cffi", "setuptools", "ctypes",
]

analysis = Analysis(
    [str(BACKEND / "launcher/main.py")],
    pathex=[str(BACKEND)],
    excludes=UNUSED,
)
EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    # Binaries are extracted first.
    [(MARKER_FILE, str(WORK / MARKER_FILE), "BINARY")],
    analysis.binaries,
    analysis.datas,
    # The bootloader leaves an entry of this type where it is.
    [("payload", str(WORK / "payload"), "PKG")],
    name=APP_NAME,
    strip=sys.platform == "linux",
)
