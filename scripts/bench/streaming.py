"""How soon a stream starts, and whether it then keeps ahead of playback."""

import re
import statistics
import time
from collections.abc import Sequence

import httpx
from sides import SAMPLE_RATE, SETTLE_SECONDS, VOICE, Timed

FIRST_AUDIO_TARGET = 0.5
ROUNDS = 3
WAV_HEADER_BYTES = 44
FIRST_SENTENCE = re.compile(r".*?[.!?]\W?(?= |$)|.*")


def listen(http: httpx.Client, path: str, body: dict[str, str]) -> tuple[float, float]:
    """Seconds to the first audio, and the least that a player of 16-bit samples had in hand."""
    time.sleep(SETTLE_SECONDS)
    arrivals, size, started = [], -WAV_HEADER_BYTES, time.perf_counter()
    with http.stream("POST", path, json=body, timeout=600) as response:
        response.raise_for_status()
        for part in response.iter_raw():
            if size + len(part) > 0:
                arrivals.append((time.perf_counter() - started, max(size, 0) / 2 / SAMPLE_RATE))
            size += len(part)
    first = arrivals[0][0]
    # One chunk comes in many parts at once, and a player holds those back by a moment anyway.
    margins = [held - (when - first) for when, held in arrivals if when - first > 0.05]
    return first, min(margins, default=float("inf"))


def compare_first_audio(
    http: httpx.Client, profile_id: str, texts: Sequence[str], peer: Timed
) -> bool:
    openai = {"model": "tts-1", "voice": VOICE}
    routes = {
        "/generate/stream": ("/generate/stream", "text", {"profile_id": profile_id}),
        "OpenAI pcm": ("/v1/audio/speech", "input", openai | {"response_format": "pcm"}),
        "OpenAI mp3": ("/v1/audio/speech", "input", openai),
    }
    ours: dict[str, list[tuple[float, float]]] = {name: [] for name in routes}
    theirs = []
    for text in [*texts] * ROUNDS:
        for name, (path, field, body) in routes.items():
            ours[name].append(listen(http, path, body | {field: text}))
        time.sleep(SETTLE_SECONDS)
        theirs.append(peer(FIRST_SENTENCE.findall(text)[0])[1])
    met = []
    for name, results in ours.items():
        firsts, margins = zip(*results, strict=True)
        ratios = [our / their for our, their in zip(firsts, theirs, strict=True)]
        by_text = [statistics.median(ratios[index :: len(texts)]) for index in range(len(texts))]
        print(
            f"first audio, {name}: {statistics.median(firsts):.2f} s; "
            f"kokoro-onnx's first sentence: {statistics.median(theirs):.2f} s; "
            f"ratio {statistics.median(by_text):.2f}, worst text {max(by_text):.2f} "
            f"(target {FIRST_AUDIO_TARGET})"
        )
        met.append(max(by_text) <= FIRST_AUDIO_TARGET)
        if "mp3" not in name:
            print(
                f"  least audio in hand at real-time playback: {min(margins):.2f} s (target over 0)"
            )
            met.append(min(margins) > 0)
    return all(met)
