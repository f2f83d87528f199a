"""Helpers that tests share. Servers under test are real processes."""

import io
import os
import re
import subprocess
import sys
import time
import unicodedata
import wave
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from uuid import uuid4

import av
import numpy as np
import psutil
import pytest

from gate import client
from gate.server import Server
from voicebox.audio.decode import decode
from voicebox.folders import find_folders
from voicebox.models.store import ModelStore
from voicebox.utterance import Audio
from wav_file import encode_wav

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.executable).with_name("voicebox-server" + (".exe" if os.name == "nt" else ""))
RATE = 24_000
PATIENCE_SECONDS = 120


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs the shared test material at {path}")
    return path


def installed(entry):
    """The folder of a real model, or of an engine's."""
    store, model = ModelStore(find_folders().models), getattr(entry, "models", [entry])[0]
    if not store.is_downloaded(model):
        pytest.skip(f"{model.name} is not downloaded; `dev.py test` fetches it where it can")
    return store.snapshot(model)


def tone(seconds, level=0.3, hertz=220, rate=RATE):
    times = np.arange(round(seconds * rate)) / rate
    return (level * np.sin(2 * np.pi * hertz * times)).astype(np.float32)


def wav(samples):
    return encode_wav(Audio(samples, RATE))


def encode(container_name, codec, channels, rate=48_000):
    buffer, layout = io.BytesIO(), "mono" if len(channels) == 1 else "stereo"
    with av.open(buffer, "w", container_name) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.stack(channels), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


def read_wav(content):
    with wave.open(io.BytesIO(content)) as file:
        assert (file.getnchannels(), file.getsampwidth()) == (1, 2)
        pcm = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        return Audio((pcm / 2**15).astype(np.float32), file.getframerate())


def decoded(content):
    """Any format, by FFmpeg."""
    return decode(io.BytesIO(content), RATE, max_seconds=3600)


def silences(audio, longer_than=0.15):
    """The start and length in seconds of each stretch 40 dB below the peak."""
    loud = np.flatnonzero(np.abs(audio.samples) > np.abs(audio.samples).max() / 100)
    edges = np.concatenate([[0], loud, [len(audio.samples)]]) / audio.rate
    return [(start, end - start) for start, end in pairwise(edges) if end - start > longer_than]


def plain_words(text):
    """In lower case, without punctuation or accents."""
    letters = (
        c for c in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(c)
    )
    return " ".join(re.findall(r"[\w']+", "".join(letters)))


def pitch(audio):
    spectrum = np.abs(np.fft.rfft(audio.samples))
    return spectrum.argmax() / audio.seconds


def effect(kind, **params):
    return {"type": kind, "enabled": True, "params": params}


def environment(**variables):
    return os.environ | {name: str(value) for name, value in variables.items()}


@contextmanager
def child(*command, **options):
    options = {"stdout": subprocess.PIPE, "text": True} | options
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def announced_url(server):
    for line in server.stdout:
        if found := re.search(r"Uvicorn running on (http://\S+)", line):
            return found[1]
    pytest.fail(f"The server exited with code {server.wait()}")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def processor_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes if not has_ended(process))


@contextmanager
def serving(api):
    try:
        api.server.wait_until_healthy()
        yield api
    finally:
        api.server.stop()


class Api:
    def __init__(self, folder, program=None, **variables):
        data, log = folder / "data", folder / "server.log"
        self.server = Server(program or PROGRAM, data, log, 0, environment(**variables))
        self.http = self.server.client

    def family(self):
        """The executable's launcher, if there is one, the server, and its children."""
        first = psutil.Process(self.server.process.pid)
        return [first, *first.children(recursive=True)]

    def workers(self):
        return [p for p in self.family() if not has_ended(p) and p.cmdline()[-1:] == ["worker"]]

    def decoders(self):
        return [p for p in self.family() if not has_ended(p) and p.cmdline()[-1:] == ["decode"]]

    def own_process(self):
        return [p for p in self.family() if "--port" in p.cmdline()][-1]

    def start_faulty(self, profile_id, fault="hang"):
        """A job that has said its first chunk, and whose engine has met the fault in the second."""
        options = {"fault": fault, "fault_chunk": 1}
        generation_id = self.submit(profile_id, "One.\n\nTwo.", options=options)
        assert any(frame["progress"] for frame in self.events(f"/generate/{generation_id}/status"))
        return generation_id

    def ok(self, method, path, **arguments):
        return client.checked(self.http.request(method, path, **arguments)).json()

    def refusal(self, method, path, **arguments):
        response = self.http.request(method, path, **arguments)
        assert response.is_error, response.text
        return response.status_code, response.json()["detail"]

    def audio(self, path):
        return read_wav(client.checked(self.http.get(path)).content)

    def imported(self, content, name="clip.wav"):
        return self.ok("POST", "/generate/import", files={"file": (name, content)})["id"]

    def profile(self, **fields):
        return self.ok("POST", "/profiles", json={"name": uuid4().hex, **fields})["id"]

    def preset(self, engine="dummy", voice="one", **fields):
        return self.profile(
            voice_type="preset", preset_engine=engine, preset_voice_id=voice, **fields
        )

    def upload(self, profile_id, content, name="sample.wav", text="A steady tone."):
        path, files = f"/profiles/{profile_id}/samples", {"file": (name, content)}
        return self.http.post(path, files=files, data={"reference_text": text})

    def post_generate(self, profile_id, text="one two three", **fields):
        return self.http.post("/generate", json={"profile_id": profile_id, "text": text, **fields})

    def submit(self, *arguments, **fields):
        return client.checked(self.post_generate(*arguments, **fields)).json()["id"]

    def events(self, path):
        return client.events(self.http, path, time.monotonic() + PATIENCE_SECONDS)

    def outcome(self, generation_id):
        return list(self.events(f"/generate/{generation_id}/status"))[-1]

    def finish(self, *arguments, **fields):
        generation_id = self.submit(*arguments, **fields)
        outcome = self.outcome(generation_id)
        assert outcome["status"] == "completed", outcome
        return generation_id

    def speak(self, *arguments, **fields):
        return self.http.get(f"/audio/{self.finish(*arguments, **fields)}").content

    def model(self, name):
        models = self.ok("GET", "/models/status")["models"]
        return next(model for model in models if model["model_name"] == name)
