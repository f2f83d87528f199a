"""Times the executable beside its peers, in one run. Exits 1 if a target is missed."""

import argparse
import io
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import texts
from kokoro_onnx import Kokoro

from gate import client
from gate.options import find_binary
from gate.server import Server
from voicebox.audio.decode import decode
from voicebox.audio.edit import trim_silence
from voicebox.folders import find_folders
from voicebox.models.catalogue import KOKORO
from voicebox.models.store import ModelStore
from voicebox.utterance import Audio

VOICE = "af_heart"
SAMPLE_RATE = 24_000
# float32 is what a processor without VNNI runs.
SPEED_TARGET, FLOAT32_SPEED_TARGET = 2.0, 1.0
LAUNCHES = 5
# Each side's threads spin for a moment after their work, and would slow the other's start.
SETTLE_SECONDS = 0.3

Timed = Callable[[str], tuple[Audio, float]]


@contextmanager
def running(binary: Path, scratch: Path) -> Iterator[Server]:
    server = Server(binary, scratch / "data", scratch / "server.log")
    try:
        server.wait_until_healthy()
        yield server
    finally:
        server.stop()


def compare_launch(binary: Path, scratch: Path) -> bool:
    ours, torch = [], []
    for _ in range(1 + LAUNCHES):
        started = time.perf_counter()
        with running(binary, scratch):
            ours.append(time.perf_counter() - started)
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import torch"], check=True)
        torch.append(time.perf_counter() - started)
    # The first round may unpack the application and fills the file cache for both.
    health, baseline = statistics.median(ours[1:]), statistics.median(torch[1:])
    print(
        f"launch to /health: {health:.2f} s; import torch: {baseline:.2f} s; "
        f"ratio {health / baseline:.2f} (target under 1)"
    )
    return health < baseline


def through_server(http: httpx.Client, profile_id: str, text: str) -> tuple[Audio, float]:
    started = time.perf_counter()
    response = http.post("/generate", json={"profile_id": profile_id, "text": text})
    generation_id = client.checked(response).json()["id"]
    client.await_outcome(http, generation_id, 600)
    wav = client.checked(http.get(f"/audio/{generation_id}")).content
    elapsed = time.perf_counter() - started
    return decode(io.BytesIO(wav), SAMPLE_RATE, max_seconds=3600), elapsed


def load_peer(scratch: Path) -> Timed:
    folder = ModelStore(find_folders().models).snapshot(KOKORO.model(None))
    styles = np.fromfile(folder / f"voices/{VOICE}.bin", "<f4").reshape(-1, 1, 256)
    np.savez(scratch / "voices.npz", voice=styles)
    peer = Kokoro(str(folder / "onnx/model.onnx"), str(scratch / "voices.npz"))

    def speak(text: str) -> tuple[Audio, float]:
        started = time.perf_counter()
        samples, rate = peer.create(text, "voice")
        return Audio(samples, rate), time.perf_counter() - started

    return speak


def compare_speed(
    name: str, inputs: Sequence[str], ours: Timed, peer: Timed, target: float
) -> bool:
    """Each text is spoken once by each side in turn. Silence at the ends is not counted."""
    spoken, elapsed = np.zeros(2), np.zeros(2)
    for text in inputs:
        for side, speak in enumerate((ours, peer)):
            time.sleep(SETTLE_SECONDS)
            audio, seconds = speak(text)
            spoken[side] += trim_silence(audio, 0, 0).seconds
            elapsed[side] += seconds
    our_speed, peer_speed = spoken / elapsed
    print(
        f"{name} ({len(inputs)}): {our_speed:.2f}x real time; kokoro-onnx: {peer_speed:.2f}x; "
        f"ratio {our_speed / peer_speed:.2f} (target {target:g}); "
        f"by time for the same text {elapsed[1] / elapsed[0]:.2f}"
    )
    return bool(our_speed / peer_speed >= target)


def read_texts(separator: str, count: int, path: str) -> list[str]:
    parts = (" ".join(part.split()) for part in Path(path).read_text("utf-8-sig").split(separator))
    return [part for part in parts if part][:count]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, help="default: the one in dist/, built if absent")
    add("--sentences", type=partial(read_texts, "\n", 20), help="a file; its first 20 lines")
    add("--paragraphs", type=partial(read_texts, "\n\n", 6), help="a file; its first 6 paragraphs")
    parser.set_defaults(skip_build=False, sentences=texts.SENTENCES, paragraphs=texts.PARAGRAPHS)
    options = parser.parse_args()
    binary = find_binary(options)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        met = [compare_launch(binary, scratch)]
        peer = load_peer(scratch)
        with running(binary, scratch) as server:
            profile_id = client.create_preset_profile(server.client, KOKORO.name, VOICE)
            ours = partial(through_server, server.client, profile_id)
            for speak in (ours, peer):
                speak("This first sentence loads the model and is not timed.")
            print(loaded := next(line for line in server.log_tail() if "Loaded" in line))
            target = FLOAT32_SPEED_TARGET if "float32" in loaded else SPEED_TARGET
            met.append(compare_speed("sentences", options.sentences, ours, peer, target))
            met.append(compare_speed("paragraphs", options.paragraphs, ours, peer, target))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
