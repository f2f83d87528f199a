"""What users do with audio besides making it, on a short and a long recording."""

import argparse
import io
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx
import numpy as np
from texts import SENTENCES

from gate.client import await_outcome, checked, create_cloned_profile
from gate.options import Reference, add_binary, find_binary
from gate.server import running
from voicebox.audio.decode import decode
from voicebox.utterance import Audio
from wav_file import encode_wav

RATE, ROUNDS = 24_000, 3
LENGTHS = {"8 s": 8, "90 s": 90}
LONGEST_SAMPLE_SECONDS = 30
CHAINS = {
    "reverb": {"type": "reverb"},
    "pitch": {"type": "pitch_shift", "params": {"semitones": -3}},
}


def features(http: httpx.Client, wav: bytes, seconds: int) -> dict[str, Callable[[], object]]:
    def post(path: str, **arguments: Any) -> Any:
        return checked(http.post(path, **arguments)).json()

    def get(path: str) -> bytes:
        return checked(http.get(path)).content

    def effect(name: str) -> Callable[[], object]:
        body = {"effects_chain": [CHAINS[name]]}
        return lambda: checked(http.post(f"/effects/preview/{clip}", json=body))

    def add_sample() -> None:
        profile = post("/profiles", json={"name": uuid4().hex, "language": "en"})["id"]
        post(f"/profiles/{profile}/samples", files=upload, data={"reference_text": "Words."})

    upload = {"file": ("speech.wav", wav)}
    clip, story = (
        post("/generate/import", files=upload)["id"],
        post("/stories", json={"name": "S"})["id"],
    )
    post(f"/stories/{story}/items", json={"generation_id": clip})
    archive = {"file": ("a.zip", get(f"/history/{clip}/export"))}
    timed: dict[str, Callable[[], object]] = {
        "Import audio": lambda: post("/generate/import", files=upload),
        "Reverb": effect("reverb"),
        "Pitch shift": effect("pitch"),
        "Export a story": lambda: get(f"/stories/{story}/export-audio"),
        "Export an archive": lambda: get(f"/history/{clip}/export"),
        "Import an archive": lambda: post("/history/import", files=archive),
        "A page of history": lambda: get("/history"),
    }
    if seconds <= LONGEST_SAMPLE_SECONDS:
        timed["Add a sample"] = add_sample
        timed["Transcribe"] = lambda: post(
            "/transcribe", files=upload, data={"model": "base", "language": "en"}
        )
        timed["Capture"] = lambda: post(
            "/captures", files=upload, data={"stt_model": "base", "language": "en"}
        )
    return timed


def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(1 + ROUNDS):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def time_cloning(http: httpx.Client, speech: Path) -> None:
    """Voicebox cannot clone with Kokoro, so there is no peer."""
    text = speech.with_suffix(".txt").read_text("utf-8")
    body = {"profile_id": create_cloned_profile(http, Reference(speech, text)), "engine": "kokoro"}
    for name in ("A Kokoro clone's first job, with its fit", "Its next job"):
        started = time.perf_counter()
        job = checked(http.post("/generate", json=body | {"text": SENTENCES[1]})).json()
        outcome = await_outcome(http, job["id"], 1800)
        assert outcome and outcome["status"] == "completed", outcome
        print(f"{name}: {time.perf_counter() - started:.1f} s", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="a recording, with its words in a .txt beside it")
    parser.add_argument("--peer", help="the address of a Voicebox 0.5.0 whose data may be added to")
    add_binary(parser)
    options = parser.parse_args()
    binary = find_binary(options)
    speech = decode(io.BytesIO(options.speech.read_bytes()), RATE, 3600).samples
    with (
        tempfile.TemporaryDirectory() as folder,
        running(binary, Path(folder)) as server,
    ):
        addresses = filter(None, (server.client.base_url, options.peer))
        clients = [httpx.Client(base_url=address, timeout=600) for address in addresses]
        for length, seconds in LENGTHS.items():
            wav = encode_wav(Audio(np.resize(speech, seconds * RATE), RATE))
            sides = [features(http, wav, seconds) for http in clients]
            for name in sides[0]:
                ours, *theirs = (median_seconds(side[name]) for side in sides)
                beside = "".join(
                    f"; Voicebox {t * 1000:.0f} ms, ratio {t / ours:.2f}" for t in theirs
                )
                print(f"{name}, {length}: {ours * 1000:.0f} ms{beside}", flush=True)
        time_cloning(clients[0], options.speech)
    return 0


if __name__ == "__main__":
    sys.exit(main())
