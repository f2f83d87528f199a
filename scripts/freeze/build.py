"""Builds dist/voicebox-server: a one-folder application inside a small one-file launcher.

Given `cuda` or `rocm`, it builds only the folder, as the desktop app expects of a GPU build.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import torch

from launcher import payload
from launcher.main import DIGEST_FILE
from voicebox import APP_NAME, BUILD_FILE
from voicebox.worker.devices import built_for

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "build/freeze"
CUDA_LIBRARY = re.compile(r"(lib)?(cu(da|blas|dnn|fft|rand|solver|sparse)|nccl|nv)|.*_cuda\b")
SHARED_LIBRARY = re.compile(r"\.(so(\.\d+)*|dll|dylib)$")
# Not all, as `strip` can break a library that was patched to go into a wheel.
WORTH_STRIPPING = ("libtorch_*.so", "libllvmlite.so", "libpython*.so*", "openjtalk.*.so")


def pyinstaller(spec: str, output: Path) -> None:
    options = ["--noconfirm", "--log-level=WARN", f"--workpath={WORK}", f"--distpath={output}"]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, HERE / spec], check=True)


def build_for_gpu(kind: str) -> None:
    if kind not in built_for():
        sys.exit(f"This torch, {torch.__version__}, is not built for {kind}")
    os.environ["VOICEBOX_BUILD_NAME"] = name = f"{APP_NAME}-{kind}"
    pyinstaller("application.spec", ROOT / "dist")
    folder, archive = ROOT / "dist" / name, ROOT / f"dist/{name}.tar.gz"
    (folder / BUILD_FILE).write_text(json.dumps({"libraries": f"torch {torch.__version__}"}))
    with tarfile.open(archive, "w:gz", compresslevel=3) as members:
        members.add(folder, ".")
    with archive.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    print(f"Built {folder.relative_to(ROOT)}, and {archive.relative_to(ROOT)}#sha256={digest}")


def strip_symbols(application: Path) -> None:
    libraries = (path for pattern in WORTH_STRIPPING for path in application.rglob(pattern))
    subprocess.run(["strip", *{path.resolve() for path in libraries}], check=True)


def build_one_file() -> None:
    pyinstaller("application.spec", WORK)
    application = WORK / APP_NAME
    libraries = (path.name for path in application.rglob("*") if SHARED_LIBRARY.search(path.name))
    if cuda := sorted(filter(CUDA_LIBRARY.match, libraries)):
        sys.exit(f"The build holds CUDA libraries; use torch's CPU build: {', '.join(cuda)}")
    if sys.platform == "linux":
        strip_symbols(application)
    (WORK / DIGEST_FILE).write_text(payload.pack(application, WORK / "payload"))
    pyinstaller("launcher.spec", ROOT / "dist")
    for executable in filter(Path.exists, (ROOT / f"dist/{APP_NAME}{end}" for end in ("", ".exe"))):
        print(f"Built {executable.relative_to(ROOT)}: {executable.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    shutil.rmtree(WORK, ignore_errors=True)
    if kinds := sys.argv[1:]:
        build_for_gpu(*kinds)
    else:
        build_one_file()
