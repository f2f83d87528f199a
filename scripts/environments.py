"""The locked virtual environments that every development command runs in."""

import hashlib
import os
import re
import subprocess
import sys
import venv
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# PyPI's torch for Linux brings gigabytes of CUDA libraries. Its other builds are kept here.
TORCH_INDEX = "https://download.pytorch.org/whl"
PYPI_TORCH_BUILD = "cu130"
CUDA_PACKAGE = re.compile(r"nvidia-|cuda-|triton==")


@dataclass(frozen=True)
class Environment:
    folder: Path
    lock: Path
    groups: tuple[str, ...]
    without_dependencies: tuple[str, ...] = ()
    torch_build: str = "cpu"

    def program(self, name: str) -> Path:
        return self.folder / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")

    def python(self, *arguments: str | Path) -> list[str]:
        """A command line for this environment, which is first brought up to date."""
        stamp = self.folder / "installed"
        inputs = self.lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
        wanted = hashlib.sha256(inputs).hexdigest()
        if not stamp.exists() or stamp.read_text() != wanted:
            self._install()
            stamp.write_text(wanted)
        return [str(self.program("python")), *map(str, arguments)]

    def relock(self) -> None:
        """Keeps the versions that are already locked, where they still fit."""
        groups = [f"--group={group}" for group in self.groups]
        options = [
            "--universal",
            "--python-version=3.11",
            "--no-header",
            "--no-annotate",
            "--quiet",
        ]
        subprocess.run(
            ["uv", "pip", "compile", "pyproject.toml", *groups, *options, "-o", self.lock],
            cwd=ROOT,
            check=True,
        )
        pins = [pin for pin in self.lock.read_text().splitlines() if not CUDA_PACKAGE.match(pin)]
        self.lock.write_text("\n".join([*pins, *self.without_dependencies, ""]))

    def install_torch(self, pip: list[str]) -> None:
        pin = next(pin for pin in self.lock.read_text().split() if pin.startswith("torch=="))
        wanted, index = f"{pin}+{self.torch_build}", f"{TORCH_INDEX}/{self.torch_build}"
        if self.torch_build != "cpu":
            pip = [word for word in pip if word != "--no-deps"]  # The lock has no GPU libraries.
        elif sys.platform != "linux":
            return
        on_pypi = (sys.platform, self.torch_build) == ("linux", PYPI_TORCH_BUILD)
        # An index that pip is configured with comes first, for machines behind a mirror.
        first = pin.replace("==", "===") if on_pypi else wanted
        if subprocess.run([*pip, first], capture_output=True).returncode != 0:
            subprocess.run([*pip, wanted, "--index-url", index], check=True)

    def _install(self) -> None:
        print(f"Setting up {self.folder.relative_to(ROOT)} ...", file=sys.stderr)
        venv.create(self.folder, clear=True, with_pip=True)
        pip = [str(self.program("python")), "-m", "pip", "install", "--quiet", "--no-deps"]
        self.install_torch(pip)
        # misaki caps its Python version for the sake of spaCy, which its lexicons do not need.
        subprocess.run([*pip, "--ignore-requires-python", "--requirement", self.lock], check=True)
        subprocess.run([*pip, "--no-build-isolation", "--editable", ROOT], check=True)


DEVELOPMENT = Environment(ROOT / ".venv", ROOT / "requirements/dev.txt", ("dev",))
GPU_BUILDS = {
    kind: replace(DEVELOPMENT, folder=ROOT / f"build/{kind}-venv", torch_build=build)
    for kind, build in (("cuda", "cu130"), ("rocm", "rocm7.2"))
}
PEERS = Environment(
    ROOT / "build/peers-venv",
    ROOT / "requirements/peers.txt",
    ("peers",),
    without_dependencies=("openvino==2026.5.1",),
)
PARITY = Environment(
    ROOT / "build/parity-venv",
    ROOT / "requirements/parity.txt",
    ("parity",),
    without_dependencies=("kokoro==0.9.4",),
)
QWEN = Environment(
    ROOT / "build/qwen-venv",
    ROOT / "requirements/qwen.txt",
    ("qwen",),
    without_dependencies=("qwen-tts==0.1.1",),
)
CHATTERBOX = Environment(
    ROOT / "build/chatterbox-venv",
    ROOT / "requirements/chatterbox.txt",
    ("chatterbox",),
    without_dependencies=("chatterbox-tts==0.1.7", "s3tokenizer==0.3.0"),
)
TADA = Environment(
    ROOT / "build/tada-venv",
    ROOT / "requirements/tada.txt",
    ("tada",),
    without_dependencies=("descript-audio-codec==1.0.0", "hume-tada==0.1.9"),
)
LUXTTS = Environment(
    ROOT / "build/luxtts-venv",
    ROOT / "requirements/luxtts.txt",
    ("luxtts",),
    without_dependencies=("piper-phonemize==1.1.0", "vocos==0.1.0"),
)
QUALITY = Environment(
    ROOT / "build/quality-venv",
    ROOT / "requirements/quality.txt",
    ("quality",),
    without_dependencies=("distillmos==0.9.1", "resemblyzer==0.1.4", "xls-r-sqa==0.1.0"),
)
# For the engines whose makers' package needs an environment of its own.
MAKERS = {"qwen": QWEN, "chatterbox": CHATTERBOX, "tada": TADA, "luxtts": LUXTTS}
