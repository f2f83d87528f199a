# The one file that users get. Everything here but the payload is extracted at each launch.
import sys
from pathlib import Path

from launcher.main import DIGEST_FILE
from voicebox import APP_NAME

BACKEND = Path(SPECPATH).parent.parent / "backend"
WORK = Path(workpath).parent
UNUSED = [
    "_hashlib", "_ssl", "ssl", "_decimal", "bz2", "lzma", "sqlite3", "readline", "pyexpat",
    "cffi", "_cffi_backend", "zstandard.backend_cffi", "zstandard._cffi", "setuptools",
]

analysis = Analysis(
    [str(BACKEND / "launcher/main.py")],
    pathex=[str(BACKEND)],
    datas=[(str(WORK / DIGEST_FILE), ".")],
    excludes=UNUSED,
)
EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    analysis.binaries,
    analysis.datas,
    # The bootloader leaves an entry of this type where it is.
    [("payload", str(WORK / "payload"), "PKG")],
    name=APP_NAME,
    strip=sys.platform == "linux",
)
