"""Chatterbox through the server, on stand-in weights. The contract suite has the rest."""

import json

import pytest

from stand_ins import chatterbox as stand_in
from stand_ins.inputs import SENTENCES, recording
from support import Api, read_wav, serving, wav
from voicebox.models.store import ModelStore

TEXT = "The ferry leaves at dawn."
MULTILINGUAL, TURBO = ({"engine": name, "seed": 1} for name in ("chatterbox", "chatterbox_turbo"))


@pytest.fixture(scope="module")
def api(tmp_path_factory, stand_in_models):
    """With no hub, as nothing beyond the model's own files may be fetched."""
    variables = {"VOICEBOX_MODELS_DIR": stand_in_models, "HF_HUB_OFFLINE": 1}
    with serving(Api(tmp_path_factory.mktemp("chatterbox"), **variables)) as api:
        yield api


def cloned(api, *lengths):
    profile_id = api.profile()
    for seconds in lengths:
        api.upload(profile_id, wav(recording(seconds))).raise_for_status()
    return profile_id


@pytest.mark.frozen
@pytest.mark.usefixtures("executable")
def test_every_language_speaks(api):
    voice = cloned(api, 3)
    for language, text in SENTENCES.items():
        take = read_wav(api.speak(voice, text, language=language, **MULTILINGUAL))
        assert take.seconds > 0.1, language


def test_the_language_and_the_options_reach_the_model(api):
    voice, fields = cloned(api, 3), {**MULTILINGUAL, "language": "zh"}
    changes = ({}, {"language": "ja"}, {"options": {"exaggeration": 2, "guidance": 1}})
    assert len({api.speak(voice, "火车出发", **fields | change) for change in changes}) == 3
    for engine, options in ((MULTILINGUAL, {"exaggeration": 3}), (TURBO, {"guidance": 0.5})):
        response = api.post_generate(voice, options=options, **engine)
        assert response.status_code == 400 and next(iter(options)) in response.text


@pytest.mark.parametrize(
    ("text", "language", "advice"),
    [
        (SENTENCES["zh"], "en", "give its language"),
        (SENTENCES["he"], "pl", "give its language"),
        ("รถไฟออกตอนเช้า", "hi", "choose a voice"),
    ],
)
def test_a_text_in_another_script_is_refused(api, text, language, advice):
    response = api.post_generate(cloned(api, 3), text, language=language, **MULTILINGUAL)
    assert response.status_code == 400 and advice in response.text


@pytest.mark.frozen
def test_turbo_refuses_a_short_reference_before_queueing(api):
    voice = cloned(api, 4)
    body = {"model": "chatterbox-turbo", "voice": voice, "input": TEXT}
    for response in (
        api.post_generate(voice, **TURBO),
        api.http.post("/generate/stream", json={"profile_id": voice, "text": TEXT, **TURBO}),
        api.http.post("/v1/audio/speech", json=body),
    ):
        assert response.status_code == 400
        assert "needs more than 5 s" in response.text and "has 3.9 s" in response.text
    assert not api.ok("GET", "/history", params={"profile_id": voice})["items"]
    api.upload(voice, wav(recording(3))).raise_for_status()
    assert api.speak(voice, TEXT, **TURBO)


def test_a_sound_tag_reaches_only_turbo(api):
    voice = cloned(api, 6)
    for fields, is_heard in ((TURBO, True), (MULTILINGUAL, False)):
        plain, tagged = (api.speak(voice, text, **fields) for text in (TEXT, f"[laughs] {TEXT}"))
        assert (plain != tagged) == is_heard


def test_a_stream_opens_with_its_first_sentence_and_no_fragment_stands_alone(api):
    first = "Yes. The ferry to the northern islands leaves at dawn, and it is never late."
    text = f"{first} Bring a coat, since the wind is cold. Do."
    body = {"model": "chatterbox-turbo", "voice": cloned(api, 6), "input": text}
    body |= {"response_format": "pcm", "stream_format": "sse"}
    lines = api.http.post("/v1/audio/speech", json=body).text.split("\n\n")
    events = [json.loads(line.removeprefix("data: ")) for line in lines if line]
    said = [" ".join(t["text"] for t in e["timings"]) for e in events if e.get("timings")]
    assert said == [first.rstrip("."), text.removeprefix(first).strip(" .")]


def test_a_take_that_never_ends_fails_its_job(start_api, tmp_path):
    stand_in.write(
        stand_in.TURBO, ModelStore(tmp_path / "models").snapshot(stand_in.TURBO), ends=False
    )
    api = start_api(VOICEBOX_MODELS_DIR=tmp_path / "models")
    error = api.outcome(api.submit(cloned(api, 6), "Hi", **TURBO))["error"]
    assert "did not finish 'Hi' within 2 s, in 8 tries" in error
