"""Whether time is linear in a text's length, and memory flat."""

import time
from pathlib import Path

import psutil
from sides import VOICE, through_server

from gate import client
from gate.server import Server, running
from voicebox.models.kokoro import KOKORO

TIMES = 10
# Of the long run's time for each copy of the text, and of its peak memory, to the short run's.
TOLERANCE = 1.2
MB = 2**20
SAMPLE_SECONDS = 0.5


def speak(server: Server, profile_id: str, text: str) -> tuple[float, float, float]:
    """Seconds taken, and the peak megabytes of the server and of its worker."""
    started, peaks = time.perf_counter(), [0.0, 0.0]
    response = server.client.post("/generate", json={"profile_id": profile_id, "text": text})
    generation_id = client.checked(response).json()["id"]
    *_, own, worker = psutil.Process(server.process.pid).children(recursive=True)
    while (status := _status(server, generation_id)) == "generating":
        peaks = list(map(max, peaks, (process.memory_info().rss / MB for process in (own, worker))))
        time.sleep(SAMPLE_SECONDS)
    assert status == "completed", status
    return time.perf_counter() - started, peaks[0], peaks[1]


def _status(server: Server, generation_id: str) -> str:
    frames = client.events(
        server.client, f"/generate/{generation_id}/status", time.monotonic() + 60
    )
    return str(next(frames)["status"])


def check_scaling(binary: Path, scratch: Path, text: str) -> bool:
    with running(binary, scratch) as server:
        profile_id = client.create_preset_profile(server.client, KOKORO.name, VOICE)
        through_server(server.client, profile_id, "This loads the model and is not timed.")
        runs = []
        for times in (1, TIMES):
            seconds, own, worker = speak(server, profile_id, "\n\n".join([text] * times))
            print(
                f"{times * len(text):,} characters: {seconds:.0f} s; "
                f"peak memory {own:.0f} MB in the server, {worker:.0f} MB in its worker",
                flush=True,
            )
            runs.append((seconds / times, own, worker))
    return all(long <= TOLERANCE * short for short, long in zip(*runs, strict=True))
