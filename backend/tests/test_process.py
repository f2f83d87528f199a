"""Starting, stopping and restarting the server."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import pytest

from gate import client
from gate.server import free_port, is_listening, wait_until
from support import PROGRAM, announced_url, child, has_ended, processor_seconds, tone, wav
from voicebox.lifetime import PARENT_GRACE_SECONDS, PARENT_POLL_SECONDS

pytestmark = pytest.mark.frozen


def run(*arguments):
    return subprocess.run(
        [PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=60
    )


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


def test_the_watchdog_stays_off_if_the_parent_is_already_gone(tmp_path):
    with child(sys.executable, "-c", "") as parent:
        parent.wait()
    with child(PROGRAM, "--port", 0, "--data-dir", tmp_path, "--parent-pid", parent.pid) as server:
        announced_url(server)
        patience = PARENT_POLL_SECONDS + PARENT_GRACE_SECONDS + 1
        assert not wait_until(lambda: server.poll() is not None, patience)
    assert "watchdog stays off" in (tmp_path / "logs/watchdog.log").read_text()


def test_disabling_the_watchdog_makes_the_server_ignore_a_hangup(start_api):
    api = start_api()
    api.finish(profile_id := api.preset())
    running = api.submit(profile_id, options={"delay_seconds": 1})
    api.ok("POST", "/watchdog/disable")
    os.killpg(api.server.process.pid, signal.SIGHUP)
    assert api.outcome(running)["status"] == "completed"
    assert api.server.log.read_text().count("Loaded") == 1


def test_a_low_limit_on_open_files_is_raised_and_a_new_data_folder_is_private(tmp_path):
    command = (PROGRAM, "--port", 0, "--data-dir", tmp_path / "data")
    with (
        child("sh", "-c", 'ulimit -Sn 64; exec "$@"', "sh", *command) as server,
        ExitStack() as idle,
    ):
        url = httpx.URL(announced_url(server))
        for _ in range(100):
            idle.enter_context(socket.create_connection((url.host, url.port)))
        assert httpx.get(url.join("/health")).status_code == 200
    assert (tmp_path / "data").stat().st_mode & 0o077 == 0


def stop_as_the_desktop_app(api):
    os.killpg(api.server.process.pid, signal.SIGTERM)
    time.sleep(0.1)
    os.killpg(api.server.process.pid, signal.SIGKILL)


ENDINGS = {
    "terminate": lambda api: api.server.process.terminate(),
    "kill": lambda api: api.server.process.kill(),
    "interrupt": lambda api: os.killpg(api.server.process.pid, signal.SIGINT),
    "shutdown": lambda api: api.ok("POST", "/shutdown"),
    "desktop": stop_as_the_desktop_app,
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_nothing_outlives_the_server_and_the_next_runs_its_queue(start_api, ending):
    api = start_api()
    profile_id = api.profile(default_engine="dummy")
    sample = api.upload(profile_id, wav(tone(3))).json()
    del sample["warning"]
    done = api.finish(profile_id, seed=1)
    audio = api.http.get(f"/audio/{done}").content
    stuck = api.start_faulty(profile_id, "spin" if ending != "desktop" else "hang")
    first, cancelled, second = (api.submit(profile_id, seed=1) for _ in range(3))
    api.ok("POST", f"/generate/{cancelled}/cancel")
    family = api.family()
    ENDINGS[ending](api)
    assert wait_until(lambda: all(map(has_ended, family)), 30)

    api = start_api()
    assert api.ok("GET", f"/profiles/{profile_id}/samples") == [sample]
    assert api.outcome(second)["status"] == "completed"
    assert [api.http.get(f"/audio/{id}").content for id in (done, first, second)] == [audio] * 3
    assert api.outcome(cancelled)["error"] == "Generation cancelled"
    assert "server stopped" in api.outcome(stuck)["error"]
    assert not list(api.server.data_dir.rglob("*.partial"))
    assert api.ok("POST", f"/generate/{stuck}/retry")["status"] == "generating"


def test_work_in_a_thread_does_not_keep_the_server_from_stopping(start_api):
    api = start_api()
    server, before = api.own_process(), processor_seconds(api.family())
    with ThreadPoolExecutor() as pool:
        body = {"text": "On 3/4/2020, $5.50 at 3:15. " * 35_000}
        previews = [pool.submit(api.http.post, "/text/preview", json=body) for _ in range(4)]
        assert wait_until(lambda: processor_seconds(api.family()) > before + 1, 30)
        api.ok("POST", "/shutdown")
        assert wait_until(lambda: has_ended(server), 15)
        assert not any(not p.exception() and p.result().is_success for p in previews)


@pytest.mark.parametrize("streams", ["closed", "broken", "unread"])
def test_the_server_works_whatever_became_of_its_output(tmp_path, streams):
    port, redirections = free_port(), "<&- >&- 2>&-" if streams == "closed" else "2>&1"
    command = (PROGRAM, "--port", port, "--data-dir", tmp_path)
    with (
        child("sh", "-c", f'exec "$@" {redirections}', "sh", *command, pipesize=4096) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False) as http,
    ):
        assert wait_until(lambda: is_listening(port), 60)
        if streams == "broken":
            server.stdout.close()
        profile_id = client.create_preset_profile(http, "dummy", "one")
        for fault in [*["raise"] * 12, None]:  # Each logs a trace.
            body = {"profile_id": profile_id, "text": "Hi", "options": {"fault": fault}}
            outcome = client.await_outcome(http, http.post("/generate", json=body).json()["id"], 60)
            assert outcome["status"] == ("failed" if fault else "completed")
        http.post("/shutdown")
        assert server.wait(30) == 0
    assert (tmp_path / "logs/server.log").stat().st_size > 4096
    assert b"ERROR" not in b"".join(f.read_bytes() for f in tmp_path.iterdir() if f.is_file())


def test_a_database_from_a_newer_version_is_one_line_and_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "library.db")) as database:
        database.execute("PRAGMA user_version = 999")
    before = (tmp_path / "library.db").read_bytes()
    result = run("--port", 0, "--data-dir", tmp_path)
    assert result.returncode == 1
    assert re.fullmatch(r"voicebox-server: .*newer version.*\n", result.stderr)
    assert (tmp_path / "library.db").read_bytes() == before
