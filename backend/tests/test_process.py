"""Starting, stopping and restarting the server."""

import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from gate.server import wait_until
from support import PROGRAM, tone, wav
from voicebox.lifetime import PARENT_GRACE_SECONDS, PARENT_POLL_SECONDS


def run(*arguments):
    return subprocess.run(
        [PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=60
    )


@contextmanager
def child(*command):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def announced_url(server):
    return re.search(r"Uvicorn running on (http://127.0.0.1:\d+)", server.stdout.readline())[1]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_version_and_usage_errors():
    assert run("--version").stdout == "voicebox-server 0.5.0\n"
    assert [run(flag, "-1").returncode for flag in ("--parent-pid", "--port")] == [2, 2]
    assert run("--parent-pid", 0).returncode == 2


def test_the_ready_line_names_a_port_that_already_answers(tmp_path):
    with child(PROGRAM, "--port", 0, "--data-dir", tmp_path / "new/data") as server:
        url = announced_url(server)
        assert httpx.get(f"{url}/health").status_code == 200
        httpx.post(f"{url}/shutdown")
        assert server.wait(30) == 0


def test_a_busy_port_is_one_line_and_exit_1(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = run("--port", busy.getsockname()[1], "--data-dir", tmp_path)
    assert result.returncode == 1
    assert re.fullmatch(r"voicebox-server: Cannot listen on .*\n", result.stderr)


def test_a_second_server_on_one_data_folder_is_refused(api):
    result = run("--port", 0, "--data-dir", api.server.data_dir)
    assert (result.returncode, "Another server" in result.stderr) == (1, True)


@pytest.mark.parametrize("plea", [None, "route", "file"])
def test_the_server_ends_with_its_parent_unless_asked_to_stay(tmp_path, plea):
    sentinel = tmp_path / ".keep-running"
    sentinel.write_text("left from an earlier run")
    with (
        child(sys.executable, "-c", "import time; time.sleep(600)") as parent,
        child(PROGRAM, "--port", 0, "--data-dir", tmp_path, "--parent-pid", parent.pid) as server,
    ):
        url = announced_url(server)
        if plea == "route":
            httpx.post(f"{url}/watchdog/disable")
        if plea == "file":
            sentinel.write_text("1")
        parent.kill()
        patience = PARENT_POLL_SECONDS + PARENT_GRACE_SECONDS + 1 if plea else 30
        assert wait_until(lambda: server.poll() is not None, patience) == (plea is None)
        assert not sentinel.exists()


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_restart_keeps_everything_and_fails_what_was_running(start_api, ending):
    api = start_api()
    profile_id = api.profile(default_engine="dummy")
    sample = api.upload(profile_id, wav(tone(3))).json()
    done = api.finish(profile_id)
    audio = api.http.get(f"/audio/{done}").content
    stuck = api.submit(profile_id, options={"fault": "hang"})
    (worker,) = psutil.Process(api.server.process.pid).children()
    getattr(api.server.process, ending)()
    assert wait_until(lambda: has_ended(worker), 30)

    api = start_api()
    assert api.ok("GET", f"/profiles/{profile_id}/samples") == [sample]
    assert api.http.get(f"/audio/{done}").content == audio
    assert "server stopped" in api.outcome(stuck)["error"]
