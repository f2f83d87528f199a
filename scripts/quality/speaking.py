"""Makes voices on a running server, and has them speak."""

from pathlib import Path
from typing import Any

import httpx

from gate import client
from gate.options import Reference


def cloned_profile(http: httpx.Client, *recordings: Path) -> str:
    """The server transcribes a recording that has no .txt beside it."""
    return client.create_cloned_profile(http, *(Reference(p, _text_of(p)) for p in recordings))


def speak(http: httpx.Client, profile_id: str, text: str, **fields: Any) -> bytes:
    body = {"profile_id": profile_id, "text": text, **fields}
    generation_id = client.checked(http.post("/generate", json=body)).json()["id"]
    outcome = client.await_outcome(http, generation_id, 3600) or {"error": "It took over an hour"}
    if outcome.get("status") != "completed":
        raise SystemExit(outcome["error"])
    return client.checked(http.get(f"/audio/{generation_id}")).content


def _text_of(recording: Path) -> str:
    path = recording.with_suffix(".txt")
    return path.read_text("utf-8-sig").strip() if path.exists() else ""
