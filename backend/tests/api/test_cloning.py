"""Cloning on the real Kokoro, from Piper's speech."""

import subprocess

import numpy as np
import pytest
from swift_f0 import SwiftF0

import support
from gate import client
from gate.words import word_errors
from support import RATE, decoded, encode, environment, installed
from voicebox.models.kokoro import KOKORO
from voicebox.models.piper import PIPER
from voicebox.models.whisper import DEFAULT_WHISPER

SAMPLE = "The children walked to school in the morning. Nobody wanted to miss the first lesson."
TEXT = "Please close the window before you leave the house."


@pytest.fixture(scope="module")
def sample(api):
    installed(KOKORO), installed(PIPER), installed(DEFAULT_WHISPER)
    return api.speak(api.preset("piper", PIPER.default_preset), SAMPLE, seed=1)


def pitch(content):
    found = SwiftF0().detect(decoded(content).samples, RATE)
    return np.median(found.pitch_hz[found.confidence > 0.5])


def clone(data, *arguments, **variables):
    command = [support.PROGRAM, "clone", *arguments, "--data-dir", data]
    return subprocess.run(command, capture_output=True, text=True, env=environment(**variables))


@pytest.mark.frozen
@pytest.mark.usefixtures("executable")  # A whole fit takes a minute, so CI runs it only once.
def test_the_command_makes_a_voice_that_a_running_server_speaks_at_once(
    start_api, sample, tmp_path
):
    api, recording = start_api(), tmp_path / "mé.m4a"
    # Played slower, the reader is lower than any voice that the fit starts from.
    recording.write_bytes(encode("ipod", "aac", [decoded(sample).samples], 22_050))
    result = clone(api.server.data_dir, "Me", recording)
    assert result.returncode == 0 and "Fitting the voice: 5" in result.stderr, result.stderr
    profile_id = result.stdout.strip()
    (stored,) = api.ok("GET", f"/profiles/{profile_id}/samples")
    assert word_errors(SAMPLE, stored["reference_text"]) <= 1
    job = api.submit(profile_id, TEXT, engine="kokoro")
    frames = list(api.events(f"/generate/{job}/status"))
    assert frames[-1]["status"] == "completed" and not any(f["fitting_voice"] for f in frames)
    spoken = api.http.get(f"/audio/{job}").content
    assert word_errors(TEXT, client.transcribe(api.http, spoken, "en", "base")) == 0
    assert pitch(spoken) == pytest.approx(pitch(recording.read_bytes()), rel=0.1)
    spanish = "Los niños van a la escuela por la mañana."
    spoken = api.speak(profile_id, spanish, engine="kokoro", language="es")
    assert word_errors(spanish, client.transcribe(api.http, spoken, "es", "base")) <= 1

    folder = (api.server.data_dir / stored["audio_path"]).parent
    added = api.upload(profile_id, sample, text=SAMPLE).json()
    assert (folder / "fitted.kokoro").exists()
    api.ok("DELETE", f"/profiles/samples/{added['id']}")
    assert not (folder / "fitted.kokoro").exists()
    job = api.submit(profile_id, TEXT, engine="kokoro")
    assert any(frame["fitting_voice"] for frame in api.events(f"/generate/{job}/status"))
    (folder / "fitted.kokoro").touch()
    api.ok("DELETE", f"/profiles/{profile_id}")
    assert not folder.exists()


def test_a_fit_shows_progress_lets_others_pass_and_can_be_cancelled(api, sample):
    profile_id = api.profile()
    api.upload(profile_id, sample, text=SAMPLE).raise_for_status()
    job = api.submit(profile_id, TEXT, engine="kokoro")
    frames = api.events(f"/generate/{job}/status")
    assert any(frame["fitting_voice"] and frame["progress"] for frame in frames)
    api.speak(api.preset("kokoro", "af_heart"), "Excuse me.")
    now = next(api.events(f"/generate/{job}/status"))
    assert now["fitting_voice"] and now["status"] == "loading_model"
    api.ok("POST", f"/generate/{job}/cancel")
    assert api.outcome(job)["error"] == "Generation cancelled"
    api.speak(api.preset("kokoro", "af_heart"), "Thank you.")


def test_samples_in_a_language_that_kokoro_lacks_are_refused(api, sample):
    profile_id = api.profile(language="de")
    api.upload(profile_id, sample, text=SAMPLE).raise_for_status()
    response = api.post_generate(profile_id, engine="kokoro", language="en")
    assert response.status_code == 400 and "reads samples in en, es" in response.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" ", "good.wav"], "A name must have"),
        (["Me", "good.wav", "bad.wav"], "bad.wav: Invalid reference audio"),
        (["Me", "missing.wav"], "missing.wav"),
        (["Me", "good.wav", "good.wav", "--text", SAMPLE], "once for each"),
        (["Me", "good.wav", "--language", "english"], "must be one of"),
        (["Me", "good.wav", "--add"], "No cloned profile is named 'Me'"),
    ],
)
def test_a_refused_command_stores_nothing(sample, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.wav").write_bytes(sample), (tmp_path / "bad.wav").write_text("Not sound.")
    result = clone(tmp_path / "data", *arguments)
    assert result.returncode == 1 and cause in result.stderr and "Traceback" not in result.stderr
    assert not list(tmp_path.glob("data/profiles/*"))


def test_the_command_adds_samples_only_when_asked(sample, tmp_path):
    """In a language that needs no fit."""
    (tmp_path / "a.wav").write_bytes(sample)
    arguments = tmp_path / "data", "Me", tmp_path / "a.wav", "--text", TEXT, "--language", "de"
    first = clone(*arguments)
    assert first.returncode == 0 and "does not match" in first.stderr
    assert "--add" in clone(*arguments).stderr
    assert clone(*arguments, "--add").stdout == first.stdout
    assert len(list(tmp_path.glob("data/profiles/*/*.wav"))) == 2
