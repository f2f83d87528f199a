import os
import subprocess

import pytest

from support import PROGRAM, installed, read_wav, tone, wav
from voicebox.models.catalogue import KOKORO, PIPER


@pytest.fixture
def say(tmp_path):
    def say(*arguments, **variables):
        command = [PROGRAM, "say", "-o", "out.wav", "--data-dir", "data", *arguments]
        environment = os.environ | variables
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return say


@pytest.fixture
def without_kokoro(hub, tmp_path):
    """A hub that has Piper only."""
    for name in PIPER.model(None).voice_files:
        hub.offer(PIPER.model(None), name, (installed(PIPER) / name).read_bytes())
    return {"HF_ENDPOINT": hub.url, "VOICEBOX_MODELS_DIR": str(tmp_path / "models")}


def test_the_default_is_kokoros_af_heart(say, tmp_path):
    installed(KOKORO)
    takes = []
    for voice in ([], ["--voice", "af_heart"]):
        assert say("Hello", "--seed", "1", *voice).returncode == 0
        takes.append((tmp_path / "out.wav").read_bytes())
    assert takes[0] == takes[1]


def test_piper_steps_in_only_when_no_voice_was_named(say, tmp_path, without_kokoro):
    for named in (["--voice", "af_heart"], ["--engine", "kokoro"]):
        result = say("Hello", *named, **without_kokoro)
        assert (result.returncode, "af_heart.bin" in result.stderr) == (1, True)
        assert not (tmp_path / "out.wav").exists()
    result = say("Hello", **without_kokoro)
    assert (result.returncode, "en_US-ljspeech-medium instead" in result.stderr) == (0, True)
    assert read_wav((tmp_path / "out.wav").read_bytes()).rate == 22_050


def test_onnxruntime_keeps_no_telemetry(say, tmp_path, without_kokoro, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "CI", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    home = tmp_path / "home"
    home.mkdir()
    assert say("Hello", "--engine", "piper", HOME=str(home), **without_kokoro).returncode == 0
    assert not list(home.rglob("*"))


def test_a_profile_sounds_as_it_does_through_the_running_server(say, tmp_path, start_api):
    api = start_api()
    profile_id = api.profile(name="My voice", default_engine="dummy")
    api.upload(profile_id, wav(tone(3)))
    assert say("one two", "--voice", "My voice", "--seed", "4").returncode == 0
    assert (tmp_path / "out.wav").read_bytes() == api.speak(profile_id, "one two", seed=4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Hi", "--voice", "nobody"], "No profile or preset voice is named 'nobody'"),
        (["Hi", "-o", "out.mp3"], "must be a .wav file"),
        (["Hi", "--language", "xx"], "language"),
        (["..."], "nothing to speak"),
    ],
)
def test_bad_input_is_one_line(say, arguments, cause):
    result = say(*arguments)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr
