"""What the executable costs: memory, size, and streams side by side."""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from sides import VOICE, report, through_server
from streaming import listen
from texts import add_texts

from gate import client
from gate.options import add_binary, find_binary
from gate.server import Server, running
from voicebox.models.kokoro import KOKORO
from voicebox.worker.memory import IDLE_SECONDS

MB = 10**6
REQUESTS, STREAMS = 40, 4


def megabytes(server: Server) -> float:
    """Of all its processes. A page that several share counts once."""
    launcher = psutil.Process(server.process.pid)
    family = (launcher, *launcher.children(recursive=True))
    return float(sum(process.memory_full_info().pss for process in family) / MB)


def memory_after_use(server: Server, sentences: Sequence[str], paragraphs: Sequence[str]) -> bool:
    profile_id = client.create_preset_profile(server.client, KOKORO.name, VOICE)
    chance, peak = random.Random(0), 0.0
    for n in range(REQUESTS):
        short = " ".join(chance.sample(sentences, chance.randint(1, 2)))
        through_server(server.client, profile_id, short if n % 8 else chance.choice(paragraphs))
        peak = max(peak, megabytes(server))
    time.sleep(IDLE_SECONDS + 1)
    return report(
        f"Memory after {REQUESTS} requests (at most {peak:.0f})", megabytes(server), "MB", 900
    )


def simultaneous_streams(server: Server, paragraphs: Sequence[str]) -> bool:
    def play(n: int) -> tuple[float, float]:
        body = {"voice": VOICE, "input": paragraphs[n % len(paragraphs)], "response_format": "wav"}
        return listen(server.client, "/v1/audio/speech", body)

    with ThreadPoolExecutor(STREAMS) as pool:
        starts, margins = zip(*pool.map(play, range(STREAMS)), strict=True)
    print(f"{STREAMS} streams at once start after {min(starts):.1f} to {max(starts):.1f} s")
    return report("The longest gap in them", max(0, -min(margins)), "s", 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_binary(parser)
    add_texts(parser)
    options = parser.parse_args()
    binary = find_binary(options)
    met = [report("The executable", binary.stat().st_size / MB, "MB", 350)]
    with tempfile.TemporaryDirectory() as folder, running(binary, Path(folder)) as server:
        met.append(report("Idle memory", megabytes(server), "MB", 100))
        met.append(memory_after_use(server, options.sentences, options.paragraphs))
        met.append(simultaneous_streams(server, options.paragraphs))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
