"""`doctor`, `licenses`, and the variable that each flag has."""

import subprocess

import pytest

import support
from support import environment
from voicebox.commands.arguments import make_parser


def run(*arguments, **variables):
    command = [support.PROGRAM, *map(str, arguments)]
    return subprocess.run(command, env=environment(**variables), capture_output=True, text=True)


@pytest.mark.frozen
def test_a_sound_machine_is_described_and_left_as_it_was(tmp_path):
    result = run("doctor", VOICEBOX_DATA_DIR=tmp_path / "data", VOICEBOX_MODELS_DIR=tmp_path / "m")
    report = dict(line.split(maxsplit=1) for line in result.stdout.splitlines())
    assert result.returncode == 0 and not list(tmp_path.iterdir())
    assert "for Kokoro" in report["Precision"] and report["Downloaded"].startswith("none")
    assert report["Data"].startswith(str(tmp_path / "data")) and report["Device"]


def test_each_fault_is_named(tmp_path):
    (tmp_path / "backends/cuda").mkdir(parents=True)
    for name in ("library.db", "backends/cuda/voicebox-server-cuda", "file"):
        (tmp_path / name).write_text("Something else " * 20)
    variables = {"VOICEBOX_PRECISION": "half", "VOICEBOX_MODELS_DIR": tmp_path / "file/models"}
    result = run("doctor", "--data-dir", tmp_path, "--device=xpu:9", **variables)
    faults = [line for line in result.stdout.splitlines() if line.startswith("WRONG")]
    causes = ("xpu:9 cannot", "'half'", "cannot be written", "not a database", "own GPU build")
    assert result.returncode == 1
    assert all(cause in fault for cause, fault in zip(causes, faults, strict=True))


@pytest.mark.frozen
def test_the_executable_carries_its_libraries_notices(executable):
    notices = run("licenses").stdout
    assert "GNU GENERAL PUBLIC LICENSE" in notices and "\npytest " not in notices
    assert "\0" not in notices
    for name in ("piper-tts", "pedalboard", "torch", "av", "ctranslate2", "mcp", "swagger-ui-py"):
        assert f"=\n{name} " in notices


def test_a_flag_overrides_its_variable(monkeypatch):
    variables = {"PORT": "1", "HOST": "::1", "DATA_DIR": "here", "SAY_OUTPUT": "a.wav"}
    variables |= {"SAY_NO_NORMALIZE_TEXT": "Yes", "SAY_VOICE": "-odd", "CLONE_LANGUAGE": "de"}
    for name, value in variables.items():
        monkeypatch.setenv(f"VOICEBOX_{name}", value)
    served, said = make_parser().parse_args(["--port=2"]), make_parser().parse_args(["say", "Hi"])
    assert (served.port, served.host, str(served.data_dir)) == (2, "::1", "here")
    assert (said.voice, said.normalize_text, said.language) == ("-odd", False, None)
    assert (str(said.output), str(said.data_dir), said.text) == ("a.wav", "here", "Hi")
