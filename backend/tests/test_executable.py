"""What only the built file does: unpacking, and clearing up after itself."""

import os
import signal
import subprocess
import time
from contextlib import ExitStack

import psutil
import pytest

from gate.server import wait_until
from support import announced_url, child, environment, has_ended

pytestmark = pytest.mark.frozen


@pytest.fixture
def fresh(tmp_path):
    """The environment of a user who has never run it."""
    (tmp_path / "tmp").mkdir()
    return environment(XDG_CACHE_HOME=tmp_path / "cache", TMPDIR=tmp_path / "tmp")


def copies(tmp_path):
    return [path for path in (tmp_path / "cache/voicebox-server/app").iterdir() if path.is_dir()]


def version(executable, variables):
    result = subprocess.run([executable, "--version"], env=variables, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


def test_simultaneous_first_launches_share_one_copy_which_is_repaired(executable, tmp_path, fresh):
    with ExitStack() as stack:
        commands = ((executable, "--port=0", f"--data-dir={tmp_path}/{n}") for n in range(4))
        for server in [stack.enter_context(child(*command, env=fresh)) for command in commands]:
            announced_url(server)
        (copy,) = copies(tmp_path)
        library = next(copy.rglob("libtorch_cpu.*"))
        size = library.stat().st_size
        os.truncate(library, 1000)
        next(copy.rglob("base_library.zip")).unlink()
        assert version(executable, fresh) == b"voicebox-server 0.5.0\n"
        assert (copies(tmp_path), library.stat().st_size) == ([copy], size)


def test_kills_at_any_stage_of_a_launch_leave_no_process_and_no_folder(executable, tmp_path, fresh):
    command = (executable, "--port=0", f"--data-dir={tmp_path}/data")
    for attempt, delay in enumerate([0.02, 0.05, 0.1, 0.2, 0.4, 1.5, 1, *[0.1, 0.3, 0.5, 1] * 2]):
        with child(*command, env=fresh, start_new_session=True) as launched:
            time.sleep(delay)
            family = psutil.Process(launched.pid).children(recursive=True)
            (os.kill if attempt >= 6 and attempt % 2 == 0 else os.killpg)(
                launched.pid, signal.SIGKILL
            )
        assert wait_until(lambda family=family: all(map(has_ended, family)), 60)
    version(executable, fresh)
    assert len(copies(tmp_path)) == 1
    assert not list((tmp_path / "tmp").glob("*/*"))


def test_a_cache_without_room_is_one_line_and_is_left_empty(executable, sandbox, tmp_path, fresh):
    disk = sandbox.mount_disk(tmp_path / "cache", megabytes=20)
    result = subprocess.run(
        [sandbox.program], env=fresh, capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "No space left" in result.stderr
    assert not list(disk.glob("*/app/*/*"))


def test_killing_the_executable_ends_a_command_too(executable, tmp_path):
    with child(executable, "say", "-o", tmp_path / "a.wav", stdin=subprocess.PIPE) as launched:
        bootloader = psutil.Process(launched.pid)
        assert wait_until(lambda: any(map(has_loaded_numpy, bootloader.children())), 60)
        (command,) = bootloader.children()
        launched.kill()
        assert wait_until(lambda: has_ended(command), 30)


def has_loaded_numpy(process):
    return any("numpy" in region.path for region in process.memory_maps())
