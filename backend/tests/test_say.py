import os
import signal
import subprocess
import time

import av
import pytest

from support import PROGRAM, decoded, installed, read_wav, tone, wav
from voicebox.commands.text_input import read_text
from voicebox.errors import InvalidInput
from voicebox.models.kokoro import KOKORO
from voicebox.models.piper import PIPER

DUMMY = ("--engine", "dummy", "--seed", "1")


@pytest.fixture
def say(tmp_path):
    def say(*arguments, stdin="", **variables):
        command = [PROGRAM, "say", "-o", "out.wav", "--data-dir", "data", *arguments]
        environment = os.environ | variables
        return subprocess.run(
            command, cwd=tmp_path, env=environment, input=stdin, capture_output=True, text=True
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
    (kept,) = home.glob(".cache/voicebox-server/models/piper-*/*/*.onnx")
    assert set(home.rglob("*")) <= {kept, kept.with_name("convert.lock"), *kept.parents}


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
        (["Hi", "-o", "out.txt"], "must be a file ending in .wav"),
        (["Hi", "--subtitles", "out.txt"], "ending in .srt, .vtt"),
        (["Hi", "--speed", "9"], "speed"),
        (["--file", "absent.txt"], "absent.txt"),
        ([], "nothing to speak"),
        (["Hi", "--language", "xx"], "language"),
        (["..."], "nothing to speak"),
    ],
)
def test_bad_input_is_one_line(say, arguments, cause):
    result = say(*arguments)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr


def test_an_argument_standard_input_and_a_file_are_the_same(say, tmp_path):
    (tmp_path / "in.txt").write_text("Café 2\r\n", "utf-16")
    takes = set()
    for source in (["Café 2"], [], ["-"], ["--file", "in.txt"]):
        assert say(*source, *DUMMY, stdin="Café 2\n").returncode == 0
        takes.add((tmp_path / "out.wav").read_bytes())
    assert len(takes) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "out.wav"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_in_any_encoding_that_can_be_known(tmp_path, encoding):
    (path := tmp_path / "in.txt").write_text("“Café”", encoding)
    assert read_text(None, path, "cp1252" if encoding == "cp1252" else "utf-8") == "“Café”"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("One\nCafé.".encode("cp1252"), r"not UTF-8 \(line 2\).*--encoding"),
        ("Tea".encode("utf-16-le"), "NUL bytes"),
        (b"%PDF-1.7", "is a PDF"),
        (b"{\\rtf1 Tea}", "is an RTF file"),
        (b"a" * 1_000_001, "limit is 1,000,000"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, cause):
    (path := tmp_path / "in.txt").write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        read_text(None, path, "utf-8")


def test_the_extension_names_the_format_and_subtitles_come_beside_it(say, tmp_path):
    result = say(
        "a b.\n\nc d.", "-o", "new/out.MP3", "--subtitles", "out.srt", "--speed", "2", *DUMMY
    )
    assert "Speaking: 40%" in result.stderr
    assert decoded((tmp_path / "new/out.MP3").read_bytes()).seconds == pytest.approx(0.825)
    assert (tmp_path / "out.srt").read_text().endswith("00:00:00,525 --> 00:00:00,825\nc d.\n\n")


def test_a_book_has_chapters(say, tmp_path):
    text = "A preface.\n\n# Part 1\n\n## Thé\n\nOne two.\n\nCHAPTER II. End\n\nThree."
    assert say(text, "-o", "book.m4b", *DUMMY).returncode == 0
    with av.open(tmp_path / "book.m4b") as book:
        found = [(c["metadata"]["title"], c["start"] * c["time_base"]) for c in book.chapters()]
    assert [title for title, _ in found] == ["book", "Part 1: Thé", "CHAPTER II. End"]
    assert [float(start) for _, start in found] == pytest.approx([0, 1.6, 5.8], abs=0.01)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["killed", "ctrl-c"])
def test_an_interrupted_book_resumes_with_what_it_had(say, tmp_path, ending):
    installed(PIPER)
    (tmp_path / "book.txt").write_text("".join(f"Line {n} is here.\n\n" for n in range(12)))
    arguments = ["--file", "book.txt", "--engine", "piper", "--seed", "1"]
    process = subprocess.Popen(
        [PROGRAM, "say", "-o", "book.m4b", *arguments],
        cwd=tmp_path,
        # A shell has its background jobs, and so their children, ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    scratch = tmp_path / "book.m4b.partial"
    while len(takes := list(scratch.glob("*.take"))) < 3:
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(ending)
    assert process.wait() != 0 and not (tmp_path / "book.m4b").exists()
    made = {path.name: path.stat().st_mtime_ns for path in takes}
    # This run fails at its very end, which leaves its takes to be looked at.
    failed = say(*arguments, "-o", "book.m4b", "--subtitles", "book.txt/out.srt")
    assert (failed.returncode, "Resuming with" in failed.stderr) == (1, True)
    assert made == {path.name: path.stat().st_mtime_ns for path in takes}
    for name in ("book.m4b", "whole/book.m4b"):
        assert say(*arguments, "-o", name).returncode == 0
    assert (tmp_path / "book.m4b").read_bytes() == (tmp_path / "whole/book.m4b").read_bytes()
    assert not scratch.exists()
