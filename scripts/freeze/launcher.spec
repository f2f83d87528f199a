# The one file that users get. Everything here but the payload is extracted at each launch.
import shutil
import sys
from pathlib import Path

from launcher.bundles import MARKER_FILE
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
# Libraries are extracted first, by name. As a copy of one, the marker is there however early a
# kill cuts that short.
libraries = (Path(source) for _, source, kind in analysis.binaries if kind == "EXTENSION")
marker = shutil.copy(min(libraries, key=lambda path: path.stat().st_size), WORK / MARKER_FILE)
EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    [(MARKER_FILE, str(marker), "BINARY")],
    analysis.binaries,
    analysis.datas,
    # The bootloader leaves an entry of this type where it is.
    [("payload", str(WORK / "payload"), "PKG")],
    name=APP_NAME,
    strip=sys.platform == "linux",
)
