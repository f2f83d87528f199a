"""What the benchmarks of the executable share."""

import io
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from gate import client
from voicebox.audio.decode import decode
from voicebox.utterance import Audio

ROOT = Path(__file__).resolve().parents[2]
VOICE = "af_heart"
SAMPLE_RATE = 24_000
# Each side's threads spin for a moment after their work, and would slow the other's start.
SETTLE_SECONDS = 0.3

Timed = Callable[[str], tuple[Audio, float]]


def report(name: str, figure: float, unit: str, most: float) -> bool:
    verdict = "" if figure <= most else ": MISSED"
    print(f"{name}: {figure:.2f} {unit} (target at most {most:g}){verdict}", flush=True)
    return figure <= most


def through_server(http: httpx.Client, profile_id: str, text: str) -> tuple[Audio, float]:
    started = time.perf_counter()
    response = http.post("/generate", json={"profile_id": profile_id, "text": text})
    generation_id = client.checked(response).json()["id"]
    client.await_outcome(http, generation_id, 600)
    wav = client.checked(http.get(f"/audio/{generation_id}")).content
    elapsed = time.perf_counter() - started
    return decode(io.BytesIO(wav), SAMPLE_RATE, max_seconds=3600), elapsed
