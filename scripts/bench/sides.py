"""The executable and its peer, ready to be timed."""

import io
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import numpy as np
from kokoro_onnx import Kokoro

from gate import client
from voicebox.audio.decode import decode
from voicebox.folders import find_folders
from voicebox.models.catalogue import KOKORO
from voicebox.models.store import ModelStore
from voicebox.utterance import Audio

VOICE = "af_heart"
SAMPLE_RATE = 24_000
# Each side's threads spin for a moment after their work, and would slow the other's start.
SETTLE_SECONDS = 0.3

Timed = Callable[[str], tuple[Audio, float]]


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
