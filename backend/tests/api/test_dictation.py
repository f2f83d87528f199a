"""Captures and the language model. A small real chat model takes Qwen3's place."""

import pytest

from stand_ins.small_chat import SMALL_CHAT_MODEL
from support import Api, encode, installed, plain_words, serving, shared, tone, wav
from voicebox.models.llms import DEFAULT_LLM, LLMS
from voicebox.models.store import ModelStore
from voicebox.models.whisper import DEFAULT_WHISPER


@pytest.fixture(scope="module")
def talker(tmp_path_factory, stand_in_models):
    folder = tmp_path_factory.mktemp("dictation")
    store, random = ModelStore(folder / "models"), ModelStore(stand_in_models)
    for model, source in (
        (DEFAULT_LLM, installed(SMALL_CHAT_MODEL)),
        (DEFAULT_WHISPER, installed(DEFAULT_WHISPER)),
        (LLMS["4B"], random.snapshot(LLMS["4B"])),
    ):
        store.snapshot(model).parent.mkdir(parents=True)
        store.snapshot(model).symlink_to(source)
    with serving(Api(folder, VOICEBOX_MODELS_DIR=store.root)) as api:
        api.ok("PUT", "/settings/captures", json={"stt_model": "base"})
        yield api


@pytest.mark.frozen
def test_dictation_from_recording_to_prose_and_the_model_s_other_uses(talker):
    """One test, as loading the models is most of its time."""
    api = talker
    assert all(part["ready"] for part in api.ok("GET", "/capture/readiness").values())
    clip = min(shared("speech").rglob("*.flac"), key=lambda path: path.stat().st_size)
    form = {"files": {"file": ("a.webm", clip.read_bytes())}, "data": {"source": "dictation"}}
    capture = api.ok("POST", "/captures", **form)
    path, heard = f"/captures/{capture['id']}", capture["transcript_raw"]
    assert heard == api.ok("POST", "/transcribe", **form)["text"] != ""
    assert capture["auto_refine"] and (capture["stt_model"], capture["language"]) == ("base", None)
    assert api.audio(f"{path}/audio").seconds == pytest.approx(
        capture["duration_ms"] / 1000, abs=1e-3
    )

    babble = api.ok(
        "POST", f"{path}/refine", json={"model_size": "4B", "flags": {"smart_cleanup": False}}
    )
    assert (babble["transcript_refined"], babble["llm_model"]) == (heard, "4B")
    assert babble["refinement_flags"]["smart_cleanup"] is False
    refined = api.ok("POST", f"{path}/refine", json={})
    assert plain_words(refined["transcript_refined"]) == plain_words(heard)
    again = api.ok("POST", f"{path}/retranscribe", json={"language": "en"})
    assert (again["transcript_raw"], again["transcript_refined"], again["language"]) == (
        heard,
        None,
        "en",
    )
    assert api.ok("GET", "/captures") == {"items": [again], "total": 1}
    api.ok("DELETE", path)
    assert not (api.server.data_dir / capture["audio_path"]).exists()

    question = {"prompt": "What is the capital of France?", "temperature": 0, "max_tokens": 12}
    assert "Paris" in api.ok("POST", "/llm/generate", json=question)["text"]
    assert api.refusal("POST", "/llm/generate", json=question | {"examples": [["a"]]})[0] == 400
    assert api.refusal("POST", "/llm/generate", json={"prompt": "9 " * 9000})[0] == 413

    assert api.refusal("POST", f"/profiles/{api.preset()}/compose")[0] == 400
    pirate = api.preset(personality="A cheerful pirate who speaks in short sentences.")
    assert len(api.ok("POST", f"/profiles/{pirate}/compose")["text"]) > 1
    options = {"word_seconds": 0.01}
    spoken = api.post_generate(
        pirate, "The build finished with 3 errors.", personality=True, seed=1, options=options
    ).json()
    assert spoken["source"] == "personality_speak"
    assert api.outcome(spoken["id"])["status"] == "completed"


def test_a_recording_is_kept_when_its_transcription_fails(start_api, hub, tmp_path):
    api = start_api(HF_ENDPOINT=hub.url, VOICEBOX_MODELS_DIR=tmp_path / "models")
    assert not api.ok("GET", "/capture/readiness")["stt"]["ready"]
    # The desktop app looks for these words.
    for bad, cause in ((b"noise", "could not decode"), (wav(tone(1))[:44], "empty or corrupt")):
        status, detail = api.refusal("POST", "/captures", files={"file": ("a.wav", bad)})
        assert status == 400 and cause in detail
    recording = encode("webm", "libopus", [tone(2, rate=48_000)])
    status, detail = api.refusal("POST", "/captures", files={"file": ("a.webm", recording)})
    (kept,) = api.ok("GET", "/captures")["items"]
    assert status == 502 and kept["id"] in detail
    audio = api.audio(f"/captures/{kept['id']}/audio")
    assert (audio.rate, round(audio.seconds, 1)) == (48_000, 2)
    (api.server.data_dir / kept["audio_path"]).unlink()
    assert api.refusal("POST", f"/captures/{kept['id']}/retranscribe", json={})[0] == 410
    assert api.refusal("GET", "/captures?limit=201")[0] == 400
