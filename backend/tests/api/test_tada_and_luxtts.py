"""TADA and LuxTTS through the server, on stand-in weights. The contract suite has the rest."""

import json

import pytest

from engine_support import TEXT, folder_of
from stand_ins.inputs import TRANSCRIPT, recording
from support import Api, read_wav, serving, wav
from voicebox.models.tada import TADA


@pytest.fixture(scope="module")
def api(tmp_path_factory, stand_in_models):
    variables = {"VOICEBOX_MODELS_DIR": stand_in_models, "HF_HUB_OFFLINE": 1}
    with serving(Api(tmp_path_factory.mktemp("tada"), **variables)) as api:
        yield api


def cloned(api, seconds=3, **fields):
    profile_id = api.profile(**fields)
    api.upload(profile_id, wav(recording(seconds)), text=TRANSCRIPT).raise_for_status()
    return profile_id


def test_each_size_fetches_only_what_it_needs_under_its_own_name(
    start_api, hub, stand_in_models, tmp_path
):
    for model in TADA.models:
        folder = folder_of(model.name, stand_in_models)
        for path in filter(lambda path: path.is_file(), folder.rglob("*")):
            hub.offer(model, path.relative_to(folder).as_posix(), path.read_bytes())

    def fetched():
        paths = {
            path.partition("/mirror/")[2].replace("/resolve/main", "") for path in hub.requests
        }
        hub.requests.clear()
        return paths

    def states():
        return [api.model(model.name)["downloaded"] for model in TADA.models]

    api = start_api(VOICEBOX_MODELS_DIR=tmp_path / "models", HF_ENDPOINT=hub.url)
    generation = api.finish(cloned(api, language="de"), "Guten Morgen.", engine="tada")
    assert api.ok("GET", f"/history/{generation}")["model_size"] == "3B" and states() == [
        False,
        True,
    ]
    assert fetched() == {
        *(f"HumeAI/tada-3b-ml/model-0000{n}-of-00002.safetensors" for n in (1, 2)),
        *(f"HumeAI/tada-3b-ml/{name}.json" for name in ("config", "model.safetensors.index")),
        *(
            f"HumeAI/tada-codec/{part}/model.safetensors"
            for part in ("encoder", "decoder", "aligner-de")
        ),
        "HumeAI/tada-codec/encoder/config.json",
        "unsloth/Llama-3.2-1B/tokenizer.json",
        "facebook/wav2vec2-large/config.json",
    }
    api.finish(cloned(api), TEXT, engine="tada", model_size="3B")
    assert fetched() == {"HumeAI/tada-codec/aligner/model.safetensors"}

    api.ok("POST", "/models/download", json={"model_name": "tada-1b"})
    assert list(api.events("/models/progress/tada-1b"))[-1]["status"] == "complete"
    assert states() == [True, True] and "HumeAI/tada-codec/aligner/model.safetensors" in fetched()
    assert "Built with Llama" in api.model("tada-1b")["notice"]
    assert "Built with Llama" in api.server.log.read_text()


@pytest.mark.parametrize(
    ("spoken_in", "fields", "reason"),
    [
        (
            "en",
            {"engine": "tada", "model_size": "1B", "language": "de"},
            "tada-1b speaks en, not de",
        ),
        ("ko", {"engine": "tada", "language": "en"}, "the profile's language is ko"),
        ("es", {"engine": "luxtts", "language": "en"}, "the profile's language is es"),
    ],
)
def test_a_language_that_the_model_or_its_aligner_lacks_is_refused(api, spoken_in, fields, reason):
    response = api.post_generate(cloned(api, language=spoken_in), **fields)
    assert response.status_code == 400 and reason in response.text


def test_tada_streams_every_sentence_as_it_is_made(api):
    body = {"model": "tada-1b", "voice": cloned(api), "input": f"{TEXT} " * 14}
    body |= {"response_format": "pcm", "stream_format": "sse"}
    lines = api.http.post("/v1/audio/speech", json=body).text.split("\n\n")
    events = [json.loads(line.removeprefix("data: ")) for line in lines if line]
    assert [len(event["timings"]) for event in events if event.get("timings")] == [1] * 14


@pytest.mark.frozen
def test_luxtts_speaks_one_word_at_48_khz_from_a_sample_that_it_must_shorten(api):
    voice = cloned(api, seconds=9)
    take = read_wav(api.speak(voice, "Hi", engine="luxtts", seed=1))
    body = {"model": "luxtts", "voice": voice, "input": "Hi", "response_format": "pcm", "seed": 1}
    pcm = api.http.post("/v1/audio/speech", json=body).content
    assert take.rate == 48_000 and take.seconds > 0.3
    assert len(pcm) / 2 / 24_000 == pytest.approx(take.seconds, abs=0.01)


def test_the_desktop_form_s_idle_size_means_none_but_another_wrong_one_is_refused(api):
    profile_id = api.profile()
    queued = api.post_generate(profile_id, engine="tada", model_size="1.7B").json()
    assert queued["model_size"] == "1B"
    api.outcome(queued["id"])
    assert api.post_generate(profile_id, engine="tada", model_size="0.6B").status_code == 400
