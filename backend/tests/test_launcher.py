import os
import random
import subprocess
import sys

import pytest

from launcher import bundles, payload
from launcher.cache import CONTENTS_FILE, unpacked
from support import ROOT, child

CONTENT = random.Random(0).randbytes(50_000)


@pytest.fixture
def carried(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/program").write_bytes(CONTENT)
    os.utime(tmp_path / "app/program", (10**9, 10**9))  # Built earlier than it is unpacked.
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
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "program").unlink(),
        lambda folder: os.truncate(folder / "program", 10),
        lambda folder: (folder / "program").write_bytes(CONTENT[::-1]),
        lambda folder: (folder / "program").chmod(0o400),
        lambda folder: (folder / CONTENTS_FILE).write_bytes(CONTENT),
        lambda folder: (folder / CONTENTS_FILE).unlink(),
    ],
)
def test_a_damaged_copy_is_unpacked_again(carried, tmp_path, damage):
    def launch():
        return unpacked(tmp_path / "cache", "v1", lambda folder: payload.unpack(*carried, folder))

    damage(folder := launch())
    (folder / "witness").touch()
    assert (launch() / "program").read_bytes() == CONTENT
    assert not (folder / "witness").exists()
    assert [path for path in folder.parent.iterdir() if path.is_dir()] == [folder]


def test_only_our_own_abandoned_bundles_are_removed(tmp_path):
    with child(sys.executable, "-c", "") as ended:
        ended.wait()
    pids = {"own": os.getpid(), "live": os.getppid(), "dead": ended.pid, "other": ended.pid}
    folders = {name: tmp_path / f"_MEI{pid:08x}{name}" for name, pid in pids.items()}
    for name, folder in folders.items():
        folder.mkdir()
        (folder / ("library" if name == "other" else bundles.MARKER_FILE)).touch()
    bundles.remove_abandoned(folders["own"])
    assert [name for name, folder in folders.items() if not folder.exists()] == ["dead"]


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
