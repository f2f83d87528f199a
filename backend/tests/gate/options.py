"""The gate's flags, and the files that they point to."""

import argparse
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from gate import SetupError

TESTS = Path(__file__).resolve().parent.parent
ROOT = TESTS.parent.parent
BUILT_BINARY = ROOT / "dist" / ("voicebox-server.exe" if os.name == "nt" else "voicebox-server")


@dataclass(frozen=True)
class Reference:
    wav: Path
    text: str


def parse_options(argv: list[str] | None) -> argparse.Namespace:
    def names(text: str) -> set[str]:
        return set(text.replace(",", " ").split())

    parser = argparse.ArgumentParser(description="Drives every engine through the executable.")
    add = parser.add_argument
    add("--binary", type=Path, help="default: the one in dist/, built if absent")
    add("--skip-build", action="store_true", help="fail instead of building")
    add("--only", type=names, default=set(), help="engines or models, separated by commas")
    add("--all-languages", action="store_true", help="add a row for each other language")
    add("--skip", type=names, default=set(), help="likewise")
    add("--stand-in-weights", action="store_true", help="random ones, for the missing models")
    add("--check-words", action="store_true", help="transcribe each row that has real weights")
    add("--whisper", default="small", help="the size that checks them; default: %(default)s")
    add("--reference-wav", type=Path, default=TESTS / "fixtures/reference_voice.wav")
    add("--reference-text", help="what the WAV says; default: the .txt beside it")
    add("--timeout-cached", type=float, default=180, help="seconds, for a downloaded model")
    add("--timeout-download", type=float, default=1200, help="seconds, for any other")
    add("--port", type=int, default=0, help="default: a free one")
    add("--keep-data-dir", action="store_true")
    add("--output-dir", type=Path, default=TESTS / "results")
    return parser.parse_args(argv)


def find_binary(options: argparse.Namespace) -> Path:
    binary = options.binary or BUILT_BINARY
    if not (binary.is_file() or options.binary or options.skip_build):
        print("No executable in dist/; building it", flush=True)
        if subprocess.run([sys.executable, ROOT / "scripts/dev.py", "build"]).returncode != 0:
            raise SetupError("The build failed")
    if not binary.is_file():
        raise SetupError(f"No executable at {binary}")
    return binary.absolute()


def add_binary(parser: argparse.ArgumentParser) -> None:
    """For the scripts that measure the executable, and then call `find_binary`."""
    parser.add_argument("--binary", type=Path, help="default: the one in dist/, built if absent")
    parser.set_defaults(skip_build=False)


def write_stand_ins(models_folder: Path) -> set[str]:
    """Returns the names of the models that got one. The others are linked."""
    command = [sys.executable, ROOT / "scripts/dev.py", "stand-ins", models_folder]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        raise SetupError("The stand-in weights could not be written")
    return set(result.stdout.split())


def find_reference(options: argparse.Namespace) -> Reference:
    wav, text, source = options.reference_wav, options.reference_text, "--reference-text"
    if not wav.is_file():
        raise SetupError(
            f"The reference WAV is missing: {wav}. Cloned rows need one; see --reference-wav"
        )
    if text is None:
        source = wav.with_suffix(".txt")
        try:
            text = source.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            raise SetupError(
                f"The reference text is missing: write what the WAV says in {source}, "
                "or pass --reference-text"
            ) from None
        except UnicodeDecodeError:
            raise SetupError(f"The reference text is not UTF-8: {source}") from None
    if not text.strip():
        raise SetupError(f"The reference text is empty: {source}")
    return Reference(wav, text.strip())
