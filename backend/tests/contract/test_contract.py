"""What every model must do, through the server. `dev.py contract` runs it on the installed ones."""

import base64
import json
import time

import pytest

from gate.options import TESTS
from gate.server import wait_until
from stand_ins import inputs
from support import Api, has_ended, processor_seconds, read_wav, serving, wav
from voicebox.folders import find_folders
from voicebox.models.catalogue import LISTED_ENGINES
from voicebox.models.entries import LANGUAGES
from voicebox.models.store import ModelStore

TEXT = "The ferry leaves at dawn."
LONG_TEXT = f"{TEXT} Bring a coat, since the wind is cold.\n\n" * 500
MODELS = [(engine, model) for engine in LISTED_ENGINES for model in engine.models]


class Speaker:
    """One model, with a profile that suits it."""

    def __init__(self, api, engine, model):
        self.api, self.engine, self.model = api, engine, model
        self.fields = {"engine": engine.name, "model_size": model.size}
        if model.only_designs:
            self.profile_id = api.profile(voice_type="designed", design_prompt="A calm, low voice.")
        elif engine.default_preset:
            self.profile_id = api.preset(engine.name, engine.default_preset)
        else:
            self.profile_id = api.profile()
            content, transcript = reference()
            api.upload(self.profile_id, content, text=transcript).raise_for_status()

    def speak(self, seed):
        return self.api.speak(self.profile_id, TEXT, seed=seed, **self.fields)

    def is_loaded(self):
        return self.api.model(self.model.name)["loaded"]


def reference():
    """Real speech if the gate has made some. Random weights need none."""
    if (path := TESTS / "fixtures/reference_voice.wav").exists():
        return path.read_bytes(), path.with_suffix(".txt").read_text("utf-8-sig")
    return wav(inputs.recording(6)), inputs.TRANSCRIPT


@pytest.fixture(scope="module")
def models_folder(request):
    if request.config.getoption("--installed") is None:
        return request.getfixturevalue("stand_in_models")
    return find_folders().models


@pytest.fixture(scope="module")
def api(tmp_path_factory, models_folder):
    with serving(
        Api(tmp_path_factory.mktemp("contract"), VOICEBOX_MODELS_DIR=models_folder)
    ) as api:
        yield api


@pytest.fixture(scope="module", params=MODELS, ids=lambda pair: pair[1].name)
def speaker(request, api, models_folder):
    engine, model = request.param
    if (names := request.config.getoption("--installed")) and not {engine.name, model.name} & names:
        pytest.skip("was not named")
    if not ModelStore(models_folder).is_downloaded(model):
        pytest.skip(f"{model.name} is not downloaded")
    yield Speaker(api, engine, model)
    api.ok("POST", f"/models/{model.name}/unload")


def test_whatever_was_named_is_there_to_be_tested(request, models_folder):
    store = ModelStore(models_folder)
    present = {part.name for pair in MODELS if store.is_downloaded(pair[1]) for part in pair}
    missing = (request.config.getoption("--installed") or set()) - present
    assert present and not missing, f"Not installed: {', '.join(missing) or 'anything'}"


def test_a_seed_repeats_a_take_and_another_seed_does_not(speaker):
    take = speaker.speak(seed=5)
    assert read_wav(take).seconds > 0.1
    assert speaker.speak(seed=6) != take == speaker.speak(seed=5)


def test_audio_comes_long_before_the_end(speaker):
    """The whole would be an hour long. One that streams sends even its first chunk in parts."""
    body = {"model": speaker.model.name, "voice": speaker.profile_id, "input": LONG_TEXT, "seed": 1}
    body |= {"response_format": "pcm", "stream_format": "sse"}
    with speaker.api.http.stream("POST", "/v1/audio/speech", json=body, timeout=300) as response:
        first = json.loads(next(response.iter_lines()).removeprefix("data: "))
    assert 0 < len(base64.b64decode(first["audio"])) / 2 / 24_000 < 8
    assert bool(first["timings"]) != speaker.engine.streams


def test_a_cancel_stops_the_work_and_spoils_nothing(speaker):
    api, take = speaker.api, speaker.speak(seed=5)
    job = api.submit(speaker.profile_id, LONG_TEXT, **speaker.fields)
    before = processor_seconds(api.workers())
    assert wait_until(lambda: processor_seconds(api.workers()) > before + 0.2, 60)
    api.ok("POST", f"/generate/{job}/cancel")
    assert api.outcome(job)["error"] == "Generation cancelled"
    time.sleep(0.3)  # Threads spin for a moment after their work.
    before = processor_seconds(api.workers())
    time.sleep(0.3)
    assert processor_seconds(api.workers()) - before < 0.1
    assert speaker.speak(seed=5) == take


def test_unloading_ends_the_process_and_the_next_request_loads_it(speaker):
    api, take = speaker.api, speaker.speak(seed=5)
    (worker,) = api.workers()
    api.ok("POST", f"/models/{speaker.model.name}/unload")
    assert has_ended(worker) and not speaker.is_loaded()
    assert speaker.speak(seed=5) == take and speaker.is_loaded()


def test_a_language_that_the_voice_lacks_is_refused(speaker):
    lacking = [language for language in LANGUAGES if language not in speaker.engine.languages]
    language = "sw" if speaker.engine.monolingual_presets else [*lacking, "xx"][0]
    response = speaker.api.post_generate(speaker.profile_id, language=language, **speaker.fields)
    assert response.status_code in (400, 422) and language in response.text


def test_a_missing_sample_is_named_and_never_replaced(speaker):
    api, profile_id = speaker.api, speaker.api.profile()

    def error():
        response = api.post_generate(profile_id, **speaker.fields)
        return response.json().get("detail") or api.outcome(response.json()["id"])["error"]

    if not speaker.engine.clones:
        assert "cannot clone" in error()
        return
    assert "no samples" in error()
    content, transcript = reference()
    sample = api.upload(profile_id, content, text=transcript).json()
    (api.server.data_dir / sample["audio_path"]).unlink()
    assert "samples has been deleted" in error()
