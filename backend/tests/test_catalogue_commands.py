import os
import subprocess

import pytest

from support import PROGRAM
from voicebox.models.piper import PIPER
from voicebox.models.store import ModelStore

MODEL = PIPER.model(None)


@pytest.fixture
def run(hub, tmp_path):
    def run(*arguments):
        environment = os.environ | {
            "HF_ENDPOINT": hub.url,
            "VOICEBOX_MODELS_DIR": str(tmp_path / "models"),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
        }
        command = [PROGRAM, "--data-dir", tmp_path / "data", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def rows(result):
    return {line.split()[0]: line for line in result.stdout.splitlines()[1:]}


def test_voices_lists_profiles_and_presets_without_the_hub(run, start_api, hub):
    start_api().profile(name="Mine\x1b[2J", language="ja")
    assert {"Mine", "af_heart", PIPER.default_preset} < set(rows(run("voices")))
    assert len(rows(run("voices", "--language", "ja"))) == 7
    assert not hub.gets
    hub.offer(MODEL, "voices.json", b'{"de_DE-eva-low": {}}')
    assert list(rows(run("voices", "--engine", "piper"))) == ["de_DE-eva-low"]


def test_a_model_is_downloaded_listed_and_removed(run, hub, tmp_path):
    failed = run("models", "download", "piper")
    assert (failed.returncode, "404" in failed.stderr) == (1, True)
    for name in MODEL.voice_files:
        hub.offer(MODEL, name, bytes(2**20))
    for _ in range(2):
        assert run("models", "download", "piper").returncode == 0
    assert rows(run("models", "list"))["piper"].split()[2:] == ["downloaded", "2", "MB"]
    assert run("models", "remove", "piper").returncode == 0
    assert "not downloaded" in rows(run("models", "list"))["piper"]
    assert not any(path.stat().st_size for path in tmp_path.glob("models/**/*") if path.is_file())
    assert "Unknown model" in run("models", "remove", "../x").stderr


def test_removing_spares_what_another_program_keeps_in_the_same_repository(tmp_path):
    store = ModelStore(tmp_path)
    blobs, other = store.repository(MODEL) / "blobs", store.snapshot(MODEL).with_name("other")
    for folder in (blobs, other, store.snapshot(MODEL)):
        folder.mkdir(parents=True)
    for name in ("own", "shared"):
        (blobs / name).write_text(name)
        (store.snapshot(MODEL) / name).symlink_to(blobs / name)
    (other / "shared").symlink_to(blobs / "shared")
    store.remove(MODEL, tmp_path / "converted")
    assert [path.name for path in blobs.iterdir()] == [(other / "shared").read_text()]
    assert not store.snapshot(MODEL).exists()
