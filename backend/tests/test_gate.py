"""The gate must fail when it should. The dummy's faults show that it does."""

import json
import socket
import sys
import tempfile

import pytest

from gate import RowFailure
from gate.audio import check_audio
from gate.rows import ROWS, TEXT, Row, select
from gate.run import main
from gate.words import check_words
from support import PROGRAM, installed, tone, wav
from voicebox.models.piper import PIPER
from voicebox.models.whisper import DEFAULT_WHISPER


@pytest.fixture
def gate(tmp_path, monkeypatch):
    (tmp_path / "voice.wav").write_bytes(wav(tone(3)))
    (tmp_path / "voice.txt").write_text("A steady tone.\r\n", encoding="utf-8-sig")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    flags = [f"--binary={PROGRAM}", f"--reference-wav={tmp_path}/voice.wav"]
    return lambda *more, **rows: main([*flags, f"--output-dir={tmp_path}/out", *more], **rows)


def report(tmp_path):
    (path,) = tmp_path.glob("out/e2e-*-*-*.json")
    return json.loads(path.read_text())


def test_a_passing_run_writes_its_reports_and_cleans_up(gate, tmp_path):
    assert gate("--only", "dummy,tada", "--skip", "tada") == 0
    (row,) = report(tmp_path)["rows"]
    assert (row["result"], row["cached"], row["audio_seconds"]) == ("passed", True, 2.7)
    assert row["speed"] == pytest.approx(2.7 / row["elapsed_seconds"])
    assert report(tmp_path)["port_freed"]
    assert "| dummy | passed | yes |" in next(tmp_path.glob("out/e2e-*.md")).read_text()
    assert "Uvicorn running" in next(tmp_path.glob("out/server-*.log")).read_text()
    assert not list(tmp_path.glob("voicebox*"))


def test_each_fault_fails_its_own_row_and_no_other(gate, tmp_path):
    faults = [
        ({"fault": "raise"}, "failed", "asked to raise"),
        ({"fault": "crash"}, "failed", "crashed"),
        ({"fault": "out_of_memory"}, "failed", "out of memory"),
        ({"fault": "hang"}, "timeout", "within 8 s"),
        ({"fault": "silence"}, "failed", "no sound"),
        ({"word_seconds": 0.05}, "failed", "implausibly short"),
        ({"word_seconds": 2}, "failed", "implausibly long"),
    ]
    rows = [Row("dummy", None, options=options) for options, _, _ in faults]
    rows += [Row("dummy", "unheard-of"), Row("dummy", None)]
    assert gate("--timeout-cached=8", "--keep-data-dir", rows=rows) == 1
    *broken, missing, last = report(tmp_path)["rows"]
    for row, (_, result, cause) in zip(broken, faults, strict=True):
        assert (row["result"], cause in row["error"]) == (result, True), row
        assert 0 < len(row["log_tail"]) <= 100
    assert (missing["error"], last["result"]) == (
        "The server has no model named unheard-of",
        "passed",
    )
    assert list(tmp_path.glob("voicebox-gate-*/generations/*.wav"))


def test_sound_that_is_not_the_words_fails_only_when_words_are_checked(gate, tmp_path):
    installed(PIPER), installed(DEFAULT_WHISPER)
    # The second is tones, in the name of a model with real weights.
    rows = [Row("piper", "piper", preset=PIPER.default_preset), Row("dummy", "piper")]
    assert gate("--check-words", "--whisper=base", rows=rows) == 1
    spoken, tones = report(tmp_path)["rows"]
    assert (spoken["result"], "brown fox" in spoken["heard"]) == ("passed", True)
    assert "Whisper heard ''" in tones["error"]
    assert gate(rows=rows[1:]) == 0


@pytest.mark.parametrize("heard", [TEXT[:30], TEXT[16:], f"{TEXT} The lazy dog.", "Good morning."])
def test_lost_or_added_words_do_not_pass(heard):
    check_words(TEXT, "the quick brown fox jumped over the lazy dog")
    with pytest.raises(RowFailure, match="should have said"):
        check_words(TEXT, heard)


def test_the_cloned_kokoro_row_has_its_own_name():
    assert [row.label for row in select(ROWS, {"kokoro"}, set())] == ["kokoro"]
    assert [row.clones for row in select(ROWS, {"kokoro_clone"}, set())] == [True]
    assert "kokoro" not in {row.engine for row in select(ROWS, set(), {"kokoro"})}


def test_missing_weights_fail_with_that_reason(gate, tmp_path, hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("VOICEBOX_MODELS_DIR", str(tmp_path / "models"))
    assert gate("--only=kokoro,luxtts", "--timeout-cached=0") == 1
    rows = report(tmp_path)["rows"]
    assert [(r["cached"], "Could not download" in r["error"]) for r in rows] == [(False, True)] * 2


def test_a_row_on_stand_in_weights_is_never_a_plain_pass(gate, tmp_path, monkeypatch):
    monkeypatch.setenv("VOICEBOX_MODELS_DIR", str(tmp_path / "models"))
    (tmp_path / "voice.wav").unlink()  # No row here clones.
    assert gate("--only=qwen-custom-voice-0.6B", "--stand-in-weights") == 0
    (row,) = report(tmp_path)["rows"]
    assert (row["result"], row["speed"]) == ("stand-in", None)
    assert "0 passed, 1 ran on stand-in weights" in next(tmp_path.glob("out/*.md")).read_text()
    assert not (tmp_path / "models").exists()


@pytest.mark.parametrize(
    ("spoil", "flags", "message"),
    [
        (lambda p: (p / "voice.wav").unlink(), [], "reference WAV is missing"),
        (lambda p: (p / "voice.txt").unlink(), [], "reference text is missing"),
        (lambda p: (p / "voice.txt").write_text(" \n"), [], "reference text is empty"),
        (lambda p: (p / "voice.wav").write_bytes(wav(tone(1))), [], "too short"),
        (None, ["--only=kokoor"], "No row is named kokoor"),
        (None, ["--skip=dummy"], "no row to run"),
        (None, ["--binary=absent"], "No executable"),
        (None, [f"--binary={sys.executable}"], "exited with code 2"),
    ],
)
def test_set_up_errors_exit_2_each_with_its_message(gate, tmp_path, capsys, spoil, flags, message):
    if spoil:
        spoil(tmp_path)
    assert gate("--only=dummy", *flags) == 2
    assert message in capsys.readouterr().err


def test_it_never_tests_a_server_that_it_did_not_start(gate, capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert gate("--only=dummy", f"--port={busy.getsockname()[1]}") == 2
    assert "already in use" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_a_server_that_keeps_its_port_fails_the_gate(gate, tmp_path):
    wrapper = tmp_path / "leaky"
    wrapper.write_text(f'#!/bin/sh\n"{PROGRAM}" "$@" &\nwait\n')
    wrapper.chmod(0o755)
    assert gate("--only=dummy", f"--binary={wrapper}") == 1
    assert (report(tmp_path)["port_freed"], report(tmp_path)["rows"][0]["result"]) == (
        False,
        "passed",
    )


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (wav(tone(3, level=0.001)), "silent"),
        (wav(tone(3, level=0) + 0.2), "silent"),
        (wav(tone(3, level=2)), "clipped"),
        (wav(tone(3))[:-1000], "cut off"),
        (b"<html>Not found</html>", "not a decodable WAV"),
    ],
    ids=["quiet", "offset", "clipped", "cut", "html"],
)
def test_bad_audio_does_not_pass(content, fault):
    with pytest.raises(RowFailure, match=fault):
        check_audio(content)
