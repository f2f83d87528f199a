import random
import subprocess
import sys

import pytest

from launcher import payload
from launcher.cache import unpacked
from support import ROOT

CONTENT = random.Random(0).randbytes(50_000)


@pytest.fixture
def carried(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/program").write_bytes(CONTENT)
    digest = payload.pack(tmp_path / "app", tmp_path / "payload")
    executable = tmp_path / "executable"
    executable.write_bytes(b"bootloader" + (tmp_path / "payload").read_bytes() + b"index")
    return executable, digest


def test_the_payload_is_found_inside_the_executable(carried, tmp_path):
    payload.unpack(*carried, tmp_path / "out")
    assert (tmp_path / "out/program").read_bytes() == CONTENT


@pytest.mark.parametrize("position", [12, 25_000])
def test_a_damaged_executable_leaves_no_version_behind(carried, tmp_path, position):
    executable, _ = carried
    content = bytearray(executable.read_bytes())
    content[position] ^= 1
    executable.write_bytes(content)
    with pytest.raises(OSError, match="is damaged"):
        unpacked(tmp_path / "cache", "v1", lambda folder: payload.unpack(*carried, folder))
    assert not (tmp_path / "cache/v1").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="there, a running program marks its folder")
def test_a_version_unpacks_once_and_is_removed_when_old_and_unused(tmp_path):
    root = tmp_path / "cache"
    holder = (
        "import sys; from pathlib import Path; from launcher.cache import unpacked;"
        "unpacked(Path(sys.argv[1]), 'old', Path.mkdir); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", holder, root], cwd=ROOT / "backend", **pipes
    ) as old:
        old.stdout.readline()
        (root / "scratch/interrupted").mkdir(parents=True)
        new = unpacked(root, "new", lambda folder: folder.mkdir())
        assert (root / "old").exists() and not (new / "interrupted").exists()
    assert unpacked(root, "new", lambda folder: pytest.fail("unpacked again")) == new
    assert [path.name for path in root.iterdir() if path.is_dir()] == ["new"]
    assert root.stat().st_mode & 0o077 == 0
