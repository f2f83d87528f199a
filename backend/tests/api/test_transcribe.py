"""Real Whisper, on Piper's speech."""

import socket

import numpy as np
import openai
import pytest
from faster_whisper.tokenizer import _LANGUAGE_CODES

from gate.words import word_errors, words
from support import RATE, decoded, encode, installed, processor_seconds, shared, tone, wav
from voicebox.models.kokoro import KOKORO
from voicebox.models.piper import PIPER
from voicebox.models.whisper import DEFAULT_WHISPER, HEARD_LANGUAGES
from voicebox.speech.sample_texts import are_alike
from voicebox.text.passages import spoken_form

TEXT = "The children walked to school in the morning. Nobody wanted to miss the first lesson."
OTHER = "Please close the window before you leave the house tonight, because it is going to rain."
# With those two, more than a window without a repeat, which Whisper would take for its own fault.
MORE = [
    "My brother painted the kitchen yellow while we were visiting our cousins in the country.",
    "The little black kitten was sleeping under the table when the guests arrived for dinner.",
    "She opened the letter slowly and started to smile before she had reached the second page.",
    "Every summer we spend a week beside the lake, where the water is always clear and cold.",
]


@pytest.fixture(scope="module")
def speech(api):
    installed(DEFAULT_WHISPER), installed(PIPER)
    profile_id = api.preset("piper", PIPER.default_preset)
    texts = TEXT, OTHER, *MORE
    return {text: decoded(api.speak(profile_id, text, seed=1)).samples for text in texts}


@pytest.fixture
def transcriptions(api):
    with openai.OpenAI(base_url=f"{api.http.base_url}/v1", api_key="none", max_retries=0) as client:
        yield client.audio.transcriptions


def transcribe(api, content, **fields):
    return api.http.post("/transcribe", files={"file": ("a", content)}, data=fields, timeout=120)


def quiet(seconds):
    return np.random.default_rng(0).normal(0, 0.002, round(seconds * RATE)).astype(np.float32)


@pytest.mark.frozen
def test_words_come_back_with_their_length_and_language(api, speech):
    heard = transcribe(api, encode("ipod", "aac", [speech[TEXT]] * 2, RATE)).json()
    assert words(heard["text"]) == words(TEXT) and heard["language"] == "en"
    assert heard["duration"] == pytest.approx(len(speech[TEXT]) / RATE, abs=0.1)
    assert api.model("whisper-base")["loaded"]


def test_a_language_is_found_or_given(api, speech):
    installed(KOKORO)
    text = "Los niños van a la escuela por la mañana."
    spanish = api.speak(api.preset("kokoro", "ef_dora"), text)
    for fields in ({}, {"language": "auto"}, {"language": "es-MX", "model": "whisper-base"}):
        heard = transcribe(api, spanish, **fields).json()
        assert (words(heard["text"]), heard["language"]) == (words(text), "es")
    assert set(HEARD_LANGUAGES) == set(_LANGUAGE_CODES) - {"yue"}  # Only large-v3 knows that one.


@pytest.mark.parametrize("gap", [0, 0.3, 11, 33])
def test_no_word_is_lost_or_repeated_where_windows_meet(api, speech, gap):
    texts = [*speech][:3] if gap > 1 else [*speech, TEXT]
    samples = np.concatenate([part for text in texts for part in (quiet(gap), speech[text])])
    heard = transcribe(api, wav(samples), language="en").json()
    assert words(heard["text"]) == words(" ".join(texts))
    assert heard["duration"] == pytest.approx(len(samples) / RATE, abs=0.01)


@pytest.mark.parametrize(
    "samples", [np.zeros(40 * RATE, np.float32), quiet(30), 50 * quiet(5), tone(5), quiet(0.01)]
)
def test_nothing_is_heard_where_nobody_speaks(api, speech, samples):
    assert transcribe(api, wav(samples)).json()["text"] == ""


def test_real_readers_are_understood(api, speech):
    paths = sorted(shared("speech").glob("*.flac"))[:8]
    samples = np.concatenate([decoded(path.read_bytes()).samples for path in paths])
    text = " ".join(path.with_suffix(".txt").read_text() for path in paths)
    heard = spoken_form(transcribe(api, wav(samples)).json()["text"], "en")
    assert word_errors(text, heard) < len(words(text)) / 10


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        (b"Not sound.", {}, "Invalid audio: could not decode"),
        (wav(tone(1))[:44], {}, "Invalid audio"),
        (wav(tone(1)), {"model": "huge"}, "the sizes are tiny, base"),
        (wav(tone(1)), {"language": "english"}, "no language 'english'"),
    ],
    ids=["text", "empty", "model", "language"],
)
def test_a_refusal_names_its_cause(api, content, fields, cause):
    response = transcribe(api, content, **fields)
    assert response.status_code == 400 and cause in response.json()["detail"]


def test_it_waits_for_a_missing_model_or_says_why_it_cannot_have_it(
    start_api, hub, tmp_path, speech
):
    api = start_api(HF_ENDPOINT=hub.url, VOICEBOX_MODELS_DIR=tmp_path / "models")
    refused = transcribe(api, wav(speech[TEXT]))
    assert refused.status_code == 502 and "download Whisper Base" in refused.json()["detail"]
    asked, profile_id = len(hub.requests), api.profile()
    assert api.upload(profile_id, wav(speech[TEXT]), text=TEXT).json()["warning"] is None
    assert "too short" in api.upload(profile_id, wav(speech[TEXT]), text="Hi").json()["warning"]
    assert len(hub.requests) == asked
    for name in DEFAULT_WHISPER.files:
        hub.offer(DEFAULT_WHISPER, name, (installed(DEFAULT_WHISPER) / name).read_bytes())
    assert words(transcribe(api, wav(speech[TEXT])).json()["text"]) == words(TEXT)


def test_a_long_recording_lets_speech_pass_and_stops_when_its_client_leaves(start_api, speech):
    api, long = start_api(), wav(np.concatenate([*speech.values()] * 30))
    request = api.http.build_request("POST", "/transcribe", files={"file": ("a", long)})
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection((request.url.host, request.url.port)) as connection:
        connection.sendall(f"POST /transcribe HTTP/1.1\r\n{headers}\r\n".encode() + request.read())
        while not api.model("whisper-base")["loaded"]:
            pass
        api.speak(api.preset())
        assert words(transcribe(api, wav(speech[OTHER])).json()["text"]) == words(OTHER)
        with pytest.raises(BlockingIOError):
            connection.recv(1, socket.MSG_DONTWAIT)
    transcribe(api, wav(speech[OTHER]))
    before = processor_seconds(api.workers())
    api.speak(api.preset(), options={"delay_seconds": 2})
    assert processor_seconds(api.workers()) - before < 1


def test_openai_formats(transcriptions, speech):
    content = wav(np.r_[quiet(8), speech[TEXT]])

    def create(**fields):
        return transcriptions.create(file=("a.wav", content), **{"model": "whisper-1"} | fields)

    assert words(create().text) == words(create(response_format="text")) == words(TEXT)
    verbose = create(response_format="verbose_json", timestamp_granularities=["word", "segment"])
    assert words(" ".join(word.word for word in verbose.words)) == words(TEXT)
    assert "".join(segment.text for segment in verbose.segments).strip() == verbose.text
    assert verbose.words[0].start == pytest.approx(8, abs=0.5)
    assert verbose.segments[-1].end == pytest.approx(verbose.duration, abs=0.8)
    cues = create(response_format="srt").strip().split("\n\n")
    assert [" ".join(cue.split("\n")[2:]) for cue in cues] == TEXT.replace(". ", ".|").split("|")
    assert create(response_format="vtt").startswith("WEBVTT\n\n00:00:0")
    *deltas, done = create(stream=True, model="gpt-4o-transcribe")
    assert "".join(event.delta for event in deltas) == done.text and words(done.text) == words(TEXT)
    with pytest.raises(openai.NotFoundError, match="whisper-base"):
        create(model="tts-1")


def test_a_sample_without_text_is_transcribed(api, speech):
    profile_id, path = api.profile(), {"file": ("a.wav", wav(speech[TEXT]))}
    sample = api.ok("POST", f"/profiles/{profile_id}/samples", files=path)
    assert words(sample["reference_text"]) == words(TEXT) and sample["warning"] is None
    german = api.upload(api.profile(language="de"), wav(speech[TEXT]), text=" ").json()
    assert words(german["reference_text"]) == words(TEXT) and "in en" in german["warning"]
    refused = api.upload(profile_id, wav(tone(3)), text="")
    assert refused.status_code == 400 and "No words were heard" in refused.text
    assert len(api.ok("GET", f"/profiles/{profile_id}/samples")) == 1


def test_a_wrong_transcript_is_kept_and_reported(api, speech):
    sample = api.upload(api.profile(), wav(speech[TEXT]), text=OTHER).json()
    assert sample["reference_text"] == OTHER and "walked to school" in sample["warning"]
    corrected = api.ok("PUT", f"/profiles/samples/{sample['id']}", json={"reference_text": TEXT})
    assert corrected["warning"] is None


def test_transcripts_are_alike_whatever_their_case_and_numerals():
    assert are_alike("IT COSTS TWENTY FIVE DOLLARS MISTER LEE", "It costs $25, Mr. Lee.", "en")
    assert are_alike(TEXT, TEXT.replace("walked", "worked").replace("miss", "mix"), "en")
    assert not any(are_alike(TEXT, other, "en") for other in (OTHER, TEXT[:40], ""))
