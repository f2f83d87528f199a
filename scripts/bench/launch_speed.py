"""How soon the executable answers and speaks, at its very first launch and at later ones."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sides import ROOT, VOICE, report, through_server
from texts import SENTENCES

from gate import client
from gate.options import add_binary, find_binary
from gate.server import new_user, running
from voicebox.models.kokoro import KOKORO

ROUNDS = 5
PLAIN = ROOT / "build/plain"


def launch(binary: Path, is_first: bool) -> tuple[float, float]:
    """Seconds until it is healthy, and until it has finished a sentence."""
    with tempfile.TemporaryDirectory() as folder:
        scratch, started = Path(folder), time.perf_counter()
        with running(binary, scratch, new_user(scratch) if is_first else None) as server:
            healthy = time.perf_counter() - started
            profile_id = client.create_preset_profile(server.client, KOKORO.name, VOICE)
            through_server(server.client, profile_id, SENTENCES[0])
            return healthy, time.perf_counter() - started


def import_torch() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import torch"], check=True)
    return time.perf_counter() - started


def medians(rounds: list[tuple[float, ...]]) -> list[float]:
    """The first round may unpack the application, and fills the file cache."""
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]


def later_launches(binary: Path) -> list[bool]:
    healthy, clip, torch = medians(
        [(*launch(binary, is_first=False), import_torch()) for _ in range(1 + ROUNDS)]
    )
    return [
        report(f"Launch to /health, {healthy:.2f} s", healthy / torch, "times import torch", 1),
        report(f"Launch to a first clip, {clip:.2f} s", clip / torch, "times import torch", 3),
    ]


def first_launches(binary: Path) -> list[bool]:
    plain = PLAIN / binary.name
    if not plain.exists() or plain.stat().st_mtime < binary.stat().st_mtime:
        options = ["--noconfirm", "--log-level=ERROR", f"--workpath={PLAIN}/work"]
        spec = str(Path(__file__).with_name("plain.spec"))
        command = [sys.executable, "-m", "PyInstaller", *options, f"--distpath={PLAIN}", spec]
        subprocess.run(command, check=True)
    times = medians(
        [(*launch(binary, is_first=True), *launch(plain, is_first=True)) for _ in range(ROUNDS)]
    )
    return [
        report(f"Very first launch to {goal}, {ours:.2f} s", ours / its, "times a plain build", 1)
        for goal, ours, its in zip(("/health", "a clip"), times[:2], times[2:], strict=True)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_binary(parser)
    binary = find_binary(parser.parse_args())
    return int(not all(later_launches(binary) + first_launches(binary)))


if __name__ == "__main__":
    sys.exit(main())
