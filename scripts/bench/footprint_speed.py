"""What the executable costs: time to a first clip, memory, size, and streams side by side."""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from piper import PiperVoice
from sides import SETTLE_SECONDS, VOICE, through_server
from streaming import listen
from texts import PARAGRAPHS, SENTENCES

from gate import client
from gate.server import Server, running
from voicebox.folders import find_folders
from voicebox.models.catalogue import KOKORO, PIPER, PIPER_DEFAULT
from voicebox.models.store import ModelStore
from voicebox.worker.memory import IDLE_SECONDS

MB = 10**6
ROUNDS, REQUESTS, STREAMS = 5, 40, 4


def report(name: str, figure: float, unit: str, most: float) -> bool:
    verdict = "" if figure <= most else ": MISSED"
    print(f"{name}: {figure:.2f} {unit} (target at most {most:g}){verdict}", flush=True)
    return figure <= most


def megabytes(server: Server) -> float:
    """Of all its processes. A page that several share counts once."""
    launcher = psutil.Process(server.process.pid)
    family = (launcher, *launcher.children(recursive=True))
    return float(sum(process.memory_full_info().pss for process in family) / MB)


def first_clip(binary: Path, scratch: Path) -> bool:
    ours, torch = [], []
    for _ in range(1 + ROUNDS):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            started = time.perf_counter()
            with running(binary, Path(folder)) as server:
                profile_id = client.create_preset_profile(server.client, KOKORO.name, VOICE)
                through_server(server.client, profile_id, SENTENCES[0])
                ours.append(time.perf_counter() - started)
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import torch"], check=True)
        torch.append(time.perf_counter() - started)
    clip, baseline = statistics.median(ours[1:]), statistics.median(torch[1:])
    return report(f"Launch to a first clip, {clip:.2f} s", clip / baseline, "times import torch", 3)


def memory_after_use(server: Server, profile_id: str) -> bool:
    chance, peak = random.Random(0), 0.0
    for n in range(REQUESTS):
        sentences = " ".join(chance.sample(SENTENCES, chance.randint(1, 2)))
        through_server(server.client, profile_id, sentences if n % 8 else chance.choice(PARAGRAPHS))
        peak = max(peak, megabytes(server))
    time.sleep(IDLE_SECONDS + 1)
    return report(
        f"Memory after {REQUESTS} requests (at most {peak:.0f})", megabytes(server), "MB", 900
    )


def simultaneous_streams(server: Server) -> bool:
    def margin(n: int) -> float:
        body = {"voice": VOICE, "input": PARAGRAPHS[n % len(PARAGRAPHS)], "response_format": "wav"}
        return listen(server.client, "/v1/audio/speech", body)[1]

    with ThreadPoolExecutor(STREAMS) as pool:
        late = max(0, -min(pool.map(margin, range(STREAMS))))
    return report(f"Longest wait within {STREAMS} streams at once", late, "s", 0)


def piper_overhead(server: Server) -> bool:
    assert PIPER_DEFAULT
    folder = ModelStore(find_folders().models).snapshot(PIPER.model(None))
    library = PiperVoice.load(folder / PIPER_DEFAULT.files[1])
    profile_id = client.create_preset_profile(server.client, PIPER.name, PIPER_DEFAULT.voice_id)

    def direct(text: str) -> float:
        started = time.perf_counter()
        list(library.synthesize(text))
        return time.perf_counter() - started

    met = []
    for name, texts in (("sentences", SENTENCES), ("paragraphs", PARAGRAPHS)):
        rounds = []
        for text in [*texts] * 3:
            time.sleep(SETTLE_SECONDS)
            _, ours = through_server(server.client, profile_id, text)
            time.sleep(SETTLE_SECONDS)
            rounds.append((ours, direct(text)))
        ours, theirs = map(sum, zip(*rounds[len(texts) :], strict=True))
        met.append(report(f"Piper on {name}", ours / theirs, "times its library's time", 1.1))
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("dist/voicebox-server"))
    binary = parser.parse_args().binary.absolute()
    met = [report("The executable", binary.stat().st_size / MB, "MB", 350)]
    with tempfile.TemporaryDirectory() as folder:
        met.append(first_clip(binary, Path(folder)))
        with running(binary, Path(folder)) as server:
            met.append(report("Idle memory", megabytes(server), "MB", 100))
            profile_id = client.create_preset_profile(server.client, KOKORO.name, VOICE)
            met += memory_after_use(server, profile_id), simultaneous_streams(server)
            met.append(piper_overhead(server))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
