import json
import os
import pickle
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from support import installed, read_wav
from voicebox.models.kokoro import KOKORO
from voicebox.models.piper import PIPER
from voicebox.models.store import ModelStore

PIPER_MODEL, KOKORO_MODEL = PIPER.model(None), KOKORO.model(None)
CONFIG, WEIGHTS = PIPER_MODEL.voice_files
CONTENT = random.Random(0).randbytes(2**20)
BODY = {"model_name": "piper"}


@pytest.fixture
def store(tmp_path):
    return ModelStore(tmp_path / "models")


@pytest.fixture
def api(start_api, hub, store):
    hub.offer(PIPER_MODEL, WEIGHTS, CONTENT)
    hub.offer(PIPER_MODEL, CONFIG, b"{}")
    return start_api(HF_ENDPOINT=hub.url, VOICEBOX_MODELS_DIR=store.root)


def download(api):
    api.ok("POST", "/models/download", json=BODY)
    return api.events("/models/progress/piper")


def test_a_download_reports_bytes_and_lands_in_the_hub_layout(api, hub, store):
    (store.snapshot(PIPER_MODEL) / CONFIG).parent.mkdir(parents=True)
    (store.snapshot(PIPER_MODEL) / CONFIG).write_text("placed by hand")
    assert (api.model("piper")["downloaded"], api.model("piper")["size_mb"]) == (False, None)
    hub.flowing.clear()
    frames = download(api)
    midway = next(frame for frame in frames if frame["current"])
    assert (midway["total"], midway["filename"]) == (len(CONTENT), WEIGHTS)
    assert 0 < midway["progress"] <= 50
    assert (api.model("piper")["downloading"], api.model("piper")["downloaded"]) == (True, False)
    hub.flowing.set()
    *during, last = frames
    assert all(frame["progress"] < 100 for frame in during)
    assert (last["status"], last["progress"], last["current"]) == ("complete", 100, len(CONTENT))
    folder = store.root / "models--rhasspy--piper-voices/snapshots" / PIPER_MODEL.revision
    assert (folder / WEIGHTS).read_bytes() == CONTENT
    assert api.model("piper")["size_mb"] == pytest.approx(1, abs=0.001)


def test_a_cancelled_download_resumes(api, hub, store):
    (store.snapshot(PIPER_MODEL) / CONFIG).parent.mkdir(parents=True)
    (store.snapshot(PIPER_MODEL) / CONFIG).touch()
    hub.flowing.clear()
    frames = download(api)
    next(frame for frame in frames if frame["current"])
    api.ok("POST", "/models/download/cancel", json=BODY)
    assert list(frames)[-1]["error"] == "Download cancelled"
    assert not api.model("piper")["downloaded"]
    hub.flowing.set()
    assert list(download(api))[-1]["status"] == "complete"
    assert hub.gets[-1][1] > 0
    assert (store.snapshot(PIPER_MODEL) / WEIGHTS).read_bytes() == CONTENT


def test_a_corrupt_file_is_not_kept(api, hub):
    hub.corrupt.add(WEIGHTS.rsplit("/", 1)[1])
    assert "checksum" in list(download(api))[-1]["error"]
    assert not api.model("piper")["downloaded"]
    hub.corrupt.clear()
    assert list(download(api))[-1]["status"] == "complete"


def test_a_named_voice_that_cannot_be_fetched_fails_before_the_weights_are(api, hub):
    for name in KOKORO_MODEL.files:
        hub.offer(KOKORO_MODEL, name, CONTENT)
    response = api.post_generate(api.preset("kokoro", "bf_emma"), instruct="Softly")
    assert response.headers["x-voicebox-ignored"] == "instruct"
    assert "404 Not Found for voices/bf_emma.bin" in api.outcome(response.json()["id"])["error"]
    assert hub.gets == []


def test_a_job_downloads_its_model_which_then_works_without_the_hub(api, hub):
    for name in PIPER_MODEL.voice_files:
        hub.offer(PIPER_MODEL, name, (installed(PIPER) / name).read_bytes())
    index = dict.fromkeys(["en_US-ljspeech-medium", "pt_PT-tugão-medium"])
    hub.offer(PIPER_MODEL, "voices.json", json.dumps(index).encode())
    voices = api.ok("GET", "/profiles/presets/piper")["voices"]
    assert [(voice["voice_id"], voice["language"]) for voice in voices] == [
        ("en_US-ljspeech-medium", "en"),
        ("pt_PT-tugão-medium", "pt"),
    ]
    profile_id = api.preset("piper", "en_US-ljspeech-medium")
    api.finish(profile_id)
    assert api.model("piper")["downloaded"] and api.model("piper")["loaded"]
    hub.files.clear()
    api.finish(profile_id)


def test_only_listed_models_download(api):
    names = [model["model_name"] for model in api.ok("GET", "/models/status")["models"]]
    assert (len(names), names[0], names[10:12]) == (21, "qwen-tts-1.7B", ["kokoro", "piper"])
    for name in ("dummy", "nothing"):
        assert api.http.post("/models/download", json={"model_name": name}).status_code == 400


def test_a_stalled_download_holds_up_no_other_models_job_and_survives_a_kill(
    api, hub, store, start_api
):
    for name in PIPER_MODEL.voice_files:
        hub.offer(PIPER_MODEL, name, (installed(PIPER) / name).read_bytes())
    hub.flowing.clear()
    waiting = api.submit(api.preset("piper", PIPER.default_preset))
    next(frame for frame in api.events("/models/progress/piper") if frame["current"])
    api.finish(api.preset())
    assert api.ok("GET", f"/history/{waiting}")["status"] == "loading_model"
    api.server.process.kill()
    api = start_api(HF_ENDPOINT=hub.url, VOICEBOX_MODELS_DIR=store.root)
    hub.flowing.set()
    assert api.outcome(waiting)["status"] == "completed"


@pytest.mark.frozen
@pytest.mark.parametrize("engine", [KOKORO, PIPER], ids=lambda engine: engine.name)
def test_a_model_on_disk_speaks_with_no_network_at_all(island, tmp_path, engine):
    installed(engine)
    output = tmp_path / "offline.wav"
    command = [island.program, "say", "Good morning.", "--engine", engine.name, "-o", output]
    subprocess.run(command, check=True)
    assert read_wav(output.read_bytes()).seconds > 0.5


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_wrong_file_placed_by_hand_is_named_and_never_run(start_api, hub, store, tmp_path):
    api = start_api(HF_ENDPOINT=hub.url, VOICEBOX_MODELS_DIR=store.root, XDG_CACHE_HOME=tmp_path)
    trap = pickle.dumps(Trap(tmp_path / "ran"))
    for engine, name, content in [
        (PIPER, WEIGHTS, trap),
        (PIPER, WEIGHTS, b""),
        (PIPER, CONFIG, trap),
        (KOKORO, "onnx/model.onnx", trap),
    ]:
        snapshot = store.snapshot(engine.model(None))
        shutil.rmtree(snapshot, ignore_errors=True)
        shutil.copytree(installed(engine), snapshot, copy_function=os.symlink)
        (snapshot / name).unlink()
        (snapshot / name).write_bytes(content)
        outcome = api.outcome(api.submit(api.preset(engine.name, engine.default_preset)))
        assert outcome["error"].startswith(f"{snapshot / name} is damaged")
    assert not (tmp_path / "ran").exists() and hub.requests == []
