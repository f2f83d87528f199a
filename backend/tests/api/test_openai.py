"""Through the official client."""

import base64
import json

import numpy as np
import openai
import pytest

from support import RATE, decoded, installed, read_wav
from voicebox.models.kokoro import KOKORO, OPENAI_VOICES
from voicebox.models.piper import PIPER

TEXT = "The ferry leaves at dawn. Bring a coat."
FORMATS = {
    "mp3": "audio/mpeg",
    "opus": "audio/ogg",
    "aac": "audio/aac",
    "flac": "audio/flac",
    "wav": "audio/wav",
    "pcm": "audio/pcm",
}


@pytest.fixture
def client(api):
    with openai.OpenAI(base_url=f"{api.http.base_url}/v1", api_key="none", max_retries=0) as client:
        yield client


def speech(client, text=TEXT, model="tts-1", response_format="wav", extra=None, **fields):
    return client.audio.speech.create(
        input=text,
        model=model,
        response_format=response_format,
        extra_body={"seed": 1, **(extra or {})},
        **fields,
    )


def seconds(content, name):
    return len(content) / 2 / RATE if name == "pcm" else decoded(content).seconds


@pytest.mark.parametrize("engine", [KOKORO, PIPER], ids=lambda engine: engine.name)
def test_every_format_decodes_to_the_same_length(client, engine):
    installed(engine)
    lengths = {}
    for name, media_type in FORMATS.items():
        response = speech(client, voice=engine.default_preset, response_format=name)
        assert response.response.headers["content-type"] == media_type
        lengths[name] = seconds(response.content, name)
    for name, length in lengths.items():
        # MP3 and AAC come in whole frames of up to 46 ms.
        assert length == pytest.approx(
            lengths["wav"], abs=0.024 if name in ("mp3", "aac") else 1e-4
        )


def test_the_default_is_mp3_and_a_flac_states_its_length(client, api):
    voice = api.preset()
    plain = client.audio.speech.create(input="a b", model="tts-1", voice=voice)
    assert plain.response.headers["content-type"] == "audio/mpeg"
    flac = speech(client, "a b", voice=voice, response_format="flac").content
    assert int.from_bytes(flac[22:26], "big") == 0.6 * RATE


def test_a_voice_is_a_profile_a_preset_a_blend_or_one_of_openais(client, api):
    installed(KOKORO)
    profile_id = api.preset("kokoro", "af_nova", name="Narrator")
    same = [profile_id, {"id": profile_id}, "narrator", "af_nova", "nova", "af_nova(2)+af_nova"]
    takes = [read_wav(speech(client, "Hi.", voice=voice).content).samples for voice in same]
    assert all(np.array_equal(take, takes[0]) for take in takes[:-1])
    assert len(takes[-1]) == len(takes[0])
    blends = ["af_nova+am_puck", "af_nova:0.5 + am_puck:0.5", "af_nova(3)+am_puck(1)"]
    even, also_even, uneven = (speech(client, "Hi.", voice=voice).content for voice in blends)
    assert even == also_even != uneven
    assert (
        speech(client, "你好。", voice="nova").content
        == speech(client, "你好。", voice="zf_xiaobei").content
    )


def test_each_of_openais_voices_has_its_own():
    assert len(set(OPENAI_VOICES.values()) & {p.voice_id for p in KOKORO.presets}) == 13


def test_model_speed_and_instructions(client, api):
    voice = api.preset()
    models = ["tts-1", "tts-1-hd", "gpt-4o-mini-tts", "gpt-4o-mini-tts-2025-12-15", "dummy"]
    (plain,) = {speech(client, "a b", model, voice=voice).content for model in models}
    assert speech(client, "a b", voice=voice, instructions="Whisper").content != plain
    for speed in (0.25, 1.5, 4):
        audio = read_wav(speech(client, "a b", voice=voice, speed=speed).content)
        assert audio.seconds == pytest.approx(0.6 / speed, abs=0.001)
    ignored = speech(client, "Hi.", voice=installed(KOKORO) and "nova", instructions="Whisper")
    assert ignored.response.headers["x-voicebox-ignored"] == "instructions"


def test_events_carry_the_same_audio_with_its_timings(client, api):
    voice = api.preset()
    lines = speech(client, voice=voice, response_format="pcm", stream_format="sse").text.split(
        "\n\n"
    )
    *deltas, done = (json.loads(line.removeprefix("data: ")) for line in lines[:-1])
    assert {delta["type"] for delta in deltas} == {"speech.audio.delta"} and len(deltas) > 1
    assert done["type"] == "speech.audio.done" and "total_tokens" in done["usage"]
    audio = b"".join(base64.b64decode(delta["audio"]) for delta in deltas)
    assert audio == speech(client, voice=voice, response_format="pcm").content
    assert [t["text"] for delta in deltas for t in delta["timings"]] == TEXT.replace(
        ".", ""
    ).split()
    failing = {"options": {"fault": "raise", "fault_chunk": 1}}
    last = speech(client, voice=voice, stream_format="sse", extra=failing).text.split("data: ")[-1]
    assert "asked to raise" in json.loads(last)["error"]["message"]


@pytest.mark.parametrize("name", ["mp3", "opus", "aac", "wav", "pcm"])
def test_sound_arrives_before_the_rest_is_made(client, api, name):
    stuck = {"options": {"fault": "hang", "fault_chunk": 1}}
    with client.audio.speech.with_streaming_response.create(
        input=TEXT, model="tts-1", voice=api.preset(), response_format=name, extra_body=stuck
    ) as response:
        size = 500 if name == "aac" else 4000  # It spends few bytes on a tone.
        assert seconds(next(response.iter_bytes(size)), name) > 0.05


@pytest.mark.parametrize("name", FORMATS)
def test_nothing_to_speak_is_a_short_silence_from_no_model(client, api, name):
    voice, crash = api.preset(), {"options": {"fault": "crash"}}
    for text in ("", " ", "**", "🙂", "..."):
        content = speech(client, text, voice=voice, response_format=name, extra=crash).content
        assert seconds(content, name) == pytest.approx(0.25, abs=0.024)


@pytest.mark.parametrize(
    ("fields", "kind", "param", "cause"),
    [
        ({"voice": "nobody"}, openai.BadRequestError, None, "named 'nobody'"),
        ({"voice": "af_sky+nobody"}, openai.BadRequestError, None, "no preset voice 'nobody'"),
        ({"voice": "af_sky(0)"}, openai.BadRequestError, None, "weights above zero"),
        ({"model": "whisper-1"}, openai.NotFoundError, None, "does not exist"),
        ({"speed": 5}, openai.BadRequestError, "speed", "less than or equal to 4"),
        ({"response_format": "wma"}, openai.BadRequestError, "response_format", "'mp3'"),
        ({"text": "a" * 1_000_001}, openai.BadRequestError, "input", "at most 1000000"),
    ],
)
def test_errors_have_openais_shape(client, fields, kind, param, cause):
    with pytest.raises(kind) as raised:
        speech(client, **{"voice": "alloy"} | fields)
    assert (raised.value.type, raised.value.param) == ("invalid_request_error", param)
    assert cause in raised.value.body["message"]


def test_the_lists(client, api):
    assert {"tts-1", "tts-1-hd", "gpt-4o-mini-tts", "kokoro"} < {m.id for m in client.models.list()}
    assert client.models.retrieve("kokoro").object == "model"
    profile_id = api.preset(name="Listed")
    voices = {voice["id"]: voice["name"] for voice in api.ok("GET", "/v1/audio/voices")["voices"]}
    assert voices[profile_id] == "Listed"
    assert {"alloy", "af_heart", "jf_alpha", PIPER.default_preset} < set(voices)
    assert api.http.get("/v1/nothing").json()["error"]["message"] == "Not Found"
