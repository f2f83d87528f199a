"""Qwen3-TTS through the server, on stand-in weights. The contract suite has the rest."""

import subprocess

import pytest

from stand_ins import inputs
from stand_ins import qwen as stand_in
from support import PROGRAM, Api, environment, read_wav, serving, wav
from voicebox.models.qwen import QWEN, QWEN_CUSTOM_VOICE
from voicebox.models.store import ModelStore

TEXT = "The ferry leaves at dawn."
SMALL = {"model_size": "0.6B", "seed": 1}


@pytest.fixture(scope="module")
def api(tmp_path_factory, stand_in_models):
    with serving(Api(tmp_path_factory.mktemp("qwen"), VOICEBOX_MODELS_DIR=stand_in_models)) as api:
        yield api


def cloned(api, transcript=inputs.TRANSCRIPT):
    profile_id = api.profile()
    return profile_id, api.upload(profile_id, wav(inputs.recording(3)), text=transcript).json()


@pytest.mark.frozen
def test_a_voice_prompt_is_kept_with_its_sample_and_removed_with_it(api):
    for delete in ("/profiles/samples/{id}", "/profiles/{profile_id}"):
        profile_id, sample = cloned(api)
        take = api.speak(profile_id, TEXT, **SMALL)
        folder = (api.server.data_dir / sample["audio_path"]).parent
        assert len(list(folder.glob(f"{sample['id']}.prompt-*"))) == 1
        api.ok("PUT", f"/profiles/samples/{sample['id']}", json={"reference_text": TEXT})
        assert api.speak(profile_id, TEXT, **SMALL) != take
        api.ok("DELETE", delete.format(**sample))
        assert not list(folder.glob("*"))


def test_a_prompt_that_outlived_its_sample_goes_at_the_next_start(start_api, tmp_path):
    (folder := tmp_path / "data/profiles/someone").mkdir(parents=True)
    for name in ("gone.prompt-1", "kept.prompt-1", "kept.wav"):
        (folder / name).touch()
    start_api()
    assert {path.name for path in folder.iterdir()} == {"kept.prompt-1", "kept.wav"}


@pytest.mark.parametrize(("transcript", "fault"), [("n/a", "short"), (f"{TEXT} " * 9, "long")])
def test_a_transcript_that_cannot_be_its_samples_is_reported(api, transcript, fault):
    outcome = api.outcome(api.submit(cloned(api, transcript)[0], TEXT, **SMALL))
    assert f"too {fault} for its sample of 3 s" in outcome["error"]


def test_a_designed_profile_speaks_with_voice_design(api):
    low, high = (api.profile(voice_type="designed", design_prompt=p) for p in ("Low.", "High."))
    # The desktop app always names these two.
    take = api.speak(low, TEXT, seed=1, engine="qwen", model_size="1.7B")
    assert api.model("qwen-tts-design-1.7B")["loaded"]
    assert api.speak(low, TEXT, seed=1) == take != api.speak(high, TEXT, seed=1)
    assert api.speak(low, TEXT, seed=1, instruct="Slowly.") != take
    assert "designs voices in 1.7B" in api.post_generate(low, **SMALL).json()["detail"]


@pytest.mark.parametrize(("size", "is_followed"), [("1.7B", True), ("0.6B", False)])
def test_an_instruction_is_followed_or_reported(api, size, is_followed):
    ryan, fields = api.preset("qwen_custom_voice", "Ryan"), {"model_size": size, "seed": 1}
    plain, instructed = (api.speak(ryan, TEXT, instruct=i, **fields) for i in (None, "Whisper."))
    headers = api.post_generate(ryan, instruct="Whisper.", **fields).headers
    assert (plain != instructed, "X-Voicebox-Ignored" not in headers) == (is_followed, is_followed)


def test_every_preset_and_language_reaches_the_model(api):
    ryan = api.preset("qwen_custom_voice", "Ryan")
    takes = {api.speak(ryan, "Ferry", language=language, **SMALL) for language in QWEN.languages}
    for preset in QWEN_CUSTOM_VOICE.presets:
        profile_id = api.preset("qwen_custom_voice", preset.voice_id, language="en")
        takes.add(api.speak(profile_id, "Ferry", **SMALL))
    assert len(takes) == 10 + 9 - 1


@pytest.mark.parametrize(
    ("voice", "text", "language"),
    [
        ("Vivian", "I have 3 cats.", "en"),
        ("Ryan", "我有3只猫。", "zh"),
        ("Ryan", "Три кота.", "ru"),
    ],
)
def test_a_preset_named_alone_takes_its_language_from_the_text(api, voice, text, language):
    def speech(**more):
        body = {"model": "qwen-custom-voice-0.6B", "voice": voice, "input": text, "seed": 1}
        response = api.http.post("/v1/audio/speech", json=body | {"response_format": "pcm"} | more)
        return response.raise_for_status().content

    assert speech() == speech(language=language) != speech(language="it")


def test_a_script_that_none_of_its_languages_uses_is_refused(api):
    response = api.post_generate(api.preset("qwen_custom_voice", "Ryan"), "مرحبا بالعالم")
    assert response.status_code == 400 and "another script" in response.text


def test_a_stream_has_the_samples_of_the_job(api):
    ryan, text = api.preset("qwen_custom_voice", "Ryan"), f"{TEXT}\n\n{TEXT} [pause:1s] {TEXT}"
    fields = {"normalize": False, **SMALL}
    job = read_wav(api.speak(ryan, text, **fields)).samples
    stream = api.http.post("/generate/stream", json={"profile_id": ryan, "text": text, **fields})
    assert read_wav(stream.content).samples == pytest.approx(job, abs=1e-4)


def test_a_take_that_never_ends_fails_its_job_and_cuts_its_stream(start_api, tmp_path):
    model = QWEN_CUSTOM_VOICE.model("0.6B")
    stand_in.write(model, ModelStore(tmp_path / "models").snapshot(model), ends=False)
    api = start_api(VOICEBOX_MODELS_DIR=tmp_path / "models")
    error = api.outcome(api.submit(api.preset("qwen_custom_voice", "Ryan"), "dog", **SMALL))[
        "error"
    ]
    assert "did not finish 'dog' within 5 s, in 8 tries" in error
    body = {
        "model": model.name,
        "voice": "Ryan",
        "input": "the lazy dog jumps over a fox",
        "stream_format": "sse",
    }
    assert "the start had been sent" in api.http.post("/v1/audio/speech", json=body).text


@pytest.mark.parametrize(
    ("variables", "error"),
    [
        ({"VOICEBOX_MODEL_MEMORY_MB": 500}, "MB of memory and 500 MB are free for it"),
        ({"VOICEBOX_DEVICE": "xpu"}, "--device xpu cannot be used"),
        ({}, None),
    ],
)
@pytest.mark.frozen
def test_say_speaks_or_gives_the_reason(stand_in_models, tmp_path, variables, error):
    result = subprocess.run(
        [PROGRAM, "say", TEXT, "--voice=Ryan", "--seed=1", "-o", tmp_path / "out.wav"],
        env=environment(VOICEBOX_MODELS_DIR=stand_in_models, **variables),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, (tmp_path / "out.wav").exists()) == (
        (1, False) if error else (0, True)
    )
    assert (error or "Wrote") in result.stderr
