"""Builds dist/voicebox-server: a one-folder application inside a small one-file launcher."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from launcher import payload
from launcher.main import DIGEST_FILE
from voicebox import APP_NAME

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "build/freeze"
CUDA_LIBRARY = re.compile(r"(lib)?(cu(da|blas|dnn|fft|rand|solver|sparse)|nccl|nv)|.*_cuda\b")
SHARED_LIBRARY = re.compile(r"\.(so(\.\d+)*|dll|dylib)$")


def pyinstaller(spec: str, output: Path) -> None:
    options = ["--noconfirm", "--log-level=WARN", f"--workpath={WORK}", f"--distpath={output}"]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, HERE / spec], check=True)


def main() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    pyinstaller("application.spec", WORK)
    application = WORK / APP_NAME
    libraries = (path.name for path in application.rglob("*") if SHARED_LIBRARY.search(path.name))
    if cuda := sorted(filter(CUDA_LIBRARY.match, libraries)):
        sys.exit(f"The build holds CUDA libraries; use torch's CPU build: {', '.join(cuda)}")
    (WORK / DIGEST_FILE).write_text(payload.pack(application, WORK / "payload"))
    pyinstaller("launcher.spec", ROOT / "dist")
    for executable in (ROOT / "dist").glob(f"{APP_NAME}*"):
        print(f"Built {executable.relative_to(ROOT)}: {executable.stat().st_size / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
