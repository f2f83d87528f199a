"""The calls that the gate makes, as a desktop client would make them."""

import json
import time
from collections.abc import Iterator

import httpx

from gate import RowFailure
from gate.options import Reference

DATA_PREFIX = "data: "
RECONNECT_SECONDS = 0.5


def checked(response: httpx.Response) -> httpx.Response:
    if response.status_code != 200:
        try:
            detail = response.json()["detail"]
        except (ValueError, KeyError, TypeError):
            detail = response.text
        request = response.request
        raise RowFailure(f"{request.method} {request.url.path}: {response.status_code} {detail}")
    return response


def create_cloned_profile(client: httpx.Client, *references: Reference) -> str:
    body = {
        "name": f"Gate clone {references[0].wav.name[:80]}",
        "voice_type": "cloned",
        "language": "en",
    }
    profile_id = checked(client.post("/profiles", json=body)).json()["id"]
    for reference in references:
        files = {"file": (reference.wav.name, reference.wav.read_bytes(), "audio/wav")}
        data = {"reference_text": reference.text}
        checked(client.post(f"/profiles/{profile_id}/samples", files=files, data=data))
    return profile_id


def create_designed_profile(client: httpx.Client, design: str) -> str:
    body = {"name": "Gate design", "voice_type": "designed", "design_prompt": design}
    return checked(client.post("/profiles", json=body)).json()["id"]


def create_preset_profile(client: httpx.Client, engine: str, voice_id: str) -> str:
    body = {
        "name": f"Gate {engine} {voice_id}",
        "voice_type": "preset",
        "preset_engine": engine,
        "preset_voice_id": voice_id,
    }
    return checked(client.post("/profiles", json=body)).json()["id"]


def is_downloaded(client: httpx.Client, model: str) -> bool:
    for status in checked(client.get("/models/status")).json()["models"]:
        if status["model_name"] == model:
            return status["downloaded"]
    raise RowFailure(f"The server has no model named {model}")


def events(client: httpx.Client, path: str, deadline: float) -> Iterator[dict]:
    """An event stream's frames, until it closes or the monotonic `deadline` passes."""
    with client.stream("GET", path, timeout=max(deadline - time.monotonic(), 0.01)) as response:
        response.raise_for_status()
        for line in response.iter_lines():
            if line.startswith(DATA_PREFIX):
                yield json.loads(line.removeprefix(DATA_PREFIX))
            if time.monotonic() > deadline:
                return


def await_outcome(client: httpx.Client, generation_id: str, seconds: float) -> dict | None:
    """The final status frame, or None on a timeout. It reconnects when the stream drops."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            for frame in events(client, f"/generate/{generation_id}/status", deadline):
                if frame["status"] in ("completed", "failed", "not_found"):
                    return frame
        except (httpx.ReadError, httpx.ReadTimeout, httpx.RemoteProtocolError):
            pass
        time.sleep(RECONNECT_SECONDS)
    return None


def transcribe(client: httpx.Client, wav: bytes, language: str, size: str) -> str:
    """It waits, however long the model takes to download."""
    data, files = {"language": language, "model": size}, {"file": ("speech.wav", wav)}
    return checked(client.post("/transcribe", data=data, files=files, timeout=None)).json()["text"]
