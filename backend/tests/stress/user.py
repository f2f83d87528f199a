"""A client that does a bit of everything, and remembers what the server promised it."""

import io
import random
import time
import wave
from collections import Counter
from dataclasses import dataclass
from uuid import uuid4

import httpx
import numpy as np

from gate import RowFailure, client

WORDS = "amber river stone quiet morning ferry garden window silver north".split()
WORD_SECONDS = 0.05
CANCELLED, INTERRUPTED = "Generation cancelled", "The server stopped"
PATIENCE_SECONDS = 600
GONE = None
WEIGHTS = {
    "generate": 24, "follow": 8, "abandon_status": 4, "cancel": 8, "stream": 8,
    "abandon_stream": 6, "download": 8, "delete_generation": 6, "browse": 8, "add_profile": 5,
    "rename_profile": 4, "delete_profile": 2, "add_sample": 2, "abandon_upload": 1,
    "delete_sample": 1, "add_pronunciation": 3, "preview": 2,
}  # fmt: skip


@dataclass
class Order:
    text: str
    may_be_cancelled: bool = False
    ended: dict | None = None


class User:
    def __init__(self, seed: int, voices: list[tuple[str, str]]) -> None:
        """`voices` are the engines and profile ids to draw from."""
        self.random, self.voices = random.Random(seed), voices
        self.http: httpx.Client
        # For each path, what it may hold: two things while a change is unacknowledged.
        self.promised: dict[str, list] = {}
        self.orders: dict[str, Order] = {}
        self.samples: dict[str, list[str]] = {}
        self.done = Counter[str]()

    def act(self) -> None:
        """Makes one request."""
        while True:
            (action,) = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
            try:
                getattr(self, action)()
            except NothingToActOn:
                continue
            self.done[action] += 1
            return

    def generate(self):
        body = self._speech()
        generation_id = self._ok("POST", "/generate", json=body).json()["id"]
        self.orders[generation_id] = Order(body["text"])
        self.promised[f"/history/{generation_id}"] = [{"text": body["text"], "seed": body["seed"]}]

    def follow(self):
        self._await(self._order(ended=False))

    def abandon_status(self):
        with self.http.stream("GET", f"/generate/{self._order()}/status") as response:
            assert response.status_code == 200
            next(response.iter_lines(), None)

    def cancel(self):
        generation_id = self._order(ended=False, newest=True)
        self.orders[generation_id].may_be_cancelled = True
        response = self.http.post(f"/generate/{generation_id}/cancel")
        assert response.status_code in (200, 400, 429), response.text
        if response.status_code == 200:
            self._has_ended(generation_id, {"status": "failed", "error": CANCELLED})

    def stream(self):
        body = self._speech()
        content = self._ok("POST", "/generate/stream", json=body).content
        seconds, words = _seconds(content), len(body["text"].split())
        assert seconds >= words * (WORD_SECONDS if "options" in body else 0.2) - 1e-6, body

    def abandon_stream(self):
        body = self._speech()
        body["text"] *= 20
        patience = self.random.choice([0.01, 0.3, PATIENCE_SECONDS])
        try:
            with self.http.stream("POST", "/generate/stream", json=body, timeout=patience) as live:
                if live.is_error:
                    raise RowFailure(f"{live.status_code} {live.read()}")
                next(live.iter_bytes())
        except httpx.TimeoutException:
            assert patience < PATIENCE_SECONDS

    def download(self):
        generation_id = self._order(ended=True)
        path = f"/audio/{generation_id}?format={self.random.choice(['wav', 'mp3', 'flac'])}"
        wanted = 200 if self.orders[generation_id].ended["status"] == "completed" else 404
        assert self.http.get(path).status_code == wanted

    def delete_generation(self):
        generation_id = self._order()
        del self.orders[generation_id]
        self._change("DELETE", f"/history/{generation_id}", GONE)

    def browse(self):
        paths = ("/history", "/history?search=river", "/profiles", "/models/status")
        self._ok("GET", self.random.choice(paths))

    def add_profile(self):
        body = {"name": uuid4().hex}
        path = f"/profiles/{self._ok('POST', '/profiles', json=body).json()['id']}"
        self.promised[path], self.samples[path] = [body], []

    def rename_profile(self):
        body = {"name": uuid4().hex}
        self._change("PUT", self._pick(self.samples), body, json=body)

    def delete_profile(self):
        path = self._pick(self.samples)
        samples = self.samples.pop(path)
        for sample in samples:
            self.promised[sample].append(GONE)
        self._change("DELETE", path, GONE)
        self.promised |= {sample: [GONE] for sample in samples}

    def add_sample(self):
        profile, seconds = self._pick(self.samples), self.random.randint(2, 6)
        form = {"files": {"file": _tone(seconds)}, "data": {"reference_text": "A tone."}}
        path = f"/samples/{self._ok('POST', f'{profile}/samples', **form).json()['id']}"
        self.promised[path] = [{"seconds": seconds}]
        self.samples[profile].append(path)

    def abandon_upload(self):
        def half():
            yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
            yield _tone(2)
            raise NothingToActOn

        path, headers = (
            self._pick(self.samples),
            {"Content-Type": "multipart/form-data; boundary=b"},
        )
        try:
            self.http.post(f"{path}/samples", content=half(), headers=headers)
        except NothingToActOn:
            return

    def delete_sample(self):
        path = self._pick([samples for samples in self.samples.values() if samples]).pop()
        self.promised[path].append(GONE)
        self._ok("DELETE", f"/profiles{path}")
        self.promised[path] = [GONE]

    def add_pronunciation(self):
        body = {"word": uuid4().hex, "spoken": "something"}
        entry_id = self._ok("POST", "/pronunciations", json=body).json()["id"]
        self.promised[f"/pronunciations/{entry_id}"] = [body]

    def preview(self):
        self._ok("POST", "/text/preview", json={"text": "Dr. Lee paid $5.50 at 3:15. " * 20})

    def check_promises(self) -> None:
        for path, allowed in self.promised.items():
            response = self.http.get(path)
            if response.status_code == 404:
                assert GONE in allowed, f"{path} is lost"
                continue
            client.checked(response)
            is_audio = path.startswith("/samples")
            found = {"seconds": _seconds(response.content)} if is_audio else response.json()
            assert any(state and state.items() <= found.items() for state in allowed), (path, found)

    def check_orders(self, after_kills: bool) -> None:
        """Each ends with all its words, unless this user cancelled it."""
        for generation_id, order in self.orders.items():
            outcome = self._await(generation_id)
            if after_kills and (outcome["error"] or "").startswith(INTERRUPTED):
                self._ok("POST", f"/generate/{generation_id}/retry")
                self.done["retry"] += 1
                order.ended = None
                outcome = self._await(generation_id)
            if order.may_be_cancelled and outcome["error"] == CANCELLED:
                continue
            assert outcome["status"] == "completed", outcome
            audio = self._ok("GET", f"/audio/{generation_id}").content
            assert abs(_seconds(audio) - outcome["duration"]) < 1e-6
            timings = self._ok("GET", f"/audio/{generation_id}/timings").json()["timings"]
            said = " ".join(timing["text"] for timing in timings)
            assert said.split() == order.text.replace(".", "").split()

    def _speech(self):
        engine, profile_id = self.random.choice(self.voices)
        sentences = self.random.choice([1, 1, 3, 12]) if engine == "dummy" else 1
        text = "".join(
            " ".join(self.random.choices(WORDS, k=self.random.randint(2, 8))).capitalize() + ".\n\n"
            for _ in range(sentences)
        )
        options = {"word_seconds": WORD_SECONDS, "delay_seconds": self.random.choice([0, 0, 0.01])}
        body = {"profile_id": profile_id, "text": text, "seed": self.random.randrange(1000)}
        return body | ({"options": options} if engine == "dummy" else {})

    def _await(self, generation_id):
        deadline = time.monotonic() + PATIENCE_SECONDS
        *_, last = [{}, *client.events(self.http, f"/generate/{generation_id}/status", deadline)]
        if last.get("status") in (None, "generating", "loading_model"):
            raise httpx.ReadError(f"The status stream ended at {last}")
        self._has_ended(generation_id, last)
        return last

    def _has_ended(self, generation_id, frame):
        ending = {"status": frame["status"], "error": frame["error"]}
        assert self.orders[generation_id].ended in (None, ending), "A final state changed"
        self.orders[generation_id].ended = ending

    def _order(self, ended=None, newest=False):
        ids = [id for id, order in self.orders.items() if ended in (None, bool(order.ended))]
        return self._pick(ids[-1:] if newest else ids)

    def _pick(self, things):
        if not things:
            raise NothingToActOn
        return self.random.choice(list(things))

    def _change(self, method, path, state, **arguments):
        self.promised[path].append(state)
        self._ok(method, path, **arguments)
        self.promised[path] = [state]

    def _ok(self, method, path, **arguments):
        return client.checked(self.http.request(method, path, **arguments))


class NothingToActOn(Exception):
    pass


def _tone(seconds):
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 24_000, 0, "NONE", ""))
        file.writeframes((9000 * np.sin(np.arange(seconds * 24_000) / 17)).astype("<i2").tobytes())
    return buffer.getvalue()


def _seconds(content):
    with wave.open(io.BytesIO(content)) as file:
        return (len(content) - 44) / 2 / file.getframerate()
