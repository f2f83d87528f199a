"""Builds the wheel, installs it in a new environment, and has it speak away from the checkout."""

import shutil
import subprocess
import sys
import tempfile
import venv
import wave
import zipfile
from dataclasses import replace
from pathlib import Path

from environments import DEVELOPMENT, ROOT

PACKAGE = ROOT / "backend/voicebox"


def build(scratch: Path) -> Path:
    """From a copy, as setuptools would pack whatever an earlier build had left in build/."""
    source = scratch / "source"
    shutil.copytree(
        PACKAGE, source / "backend/voicebox", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    options = ("--quiet", "--no-deps", "--no-build-isolation", f"--wheel-dir={scratch}")
    subprocess.run([sys.executable, "-m", "pip", "wheel", *options, source], check=True)
    (wheel,) = scratch.glob("*.whl")
    files = (path for path in (source / "backend/voicebox").rglob("*") if path.is_file())
    with zipfile.ZipFile(wheel) as archive:
        names = {path.relative_to(source / "backend").as_posix() for path in files}
        if missing := names - set(archive.namelist()):
            sys.exit(f"The wheel lacks {', '.join(sorted(missing))}")
    (ROOT / "dist").mkdir(exist_ok=True)
    return Path(shutil.copy(wheel, ROOT / "dist"))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        wheel, fresh = build(scratch := Path(name)), replace(DEVELOPMENT, folder=Path(name, "venv"))
        venv.create(fresh.folder, with_pip=True)
        pip = [str(fresh.program("python")), "-m", "pip", "install", "--quiet", "--no-compile"]
        fresh.install_torch([*pip, "--no-deps"])
        subprocess.run([*pip, "--constraint", fresh.lock, wheel], check=True)
        for command in ("say Hello -o out.wav --data-dir data --engine kokoro", "doctor"):
            subprocess.run(
                [fresh.program("voicebox-server"), *command.split()], cwd=scratch, check=True
            )
        with wave.open(str(scratch / "out.wav")) as speech:
            seconds = speech.getnframes() / speech.getframerate()
    if not 0.3 < seconds < 3:
        sys.exit(f'"Hello" lasts {seconds:.1f} s')
    print(f"{wheel.relative_to(ROOT)} installs and speaks")


if __name__ == "__main__":
    main()
