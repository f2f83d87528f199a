"""Downloads from a hub that misbehaves, or onto a disk that does."""

import asyncio
import random
import subprocess
import time
from dataclasses import replace

import pytest

from support import environment
from voicebox.errors import DownloadFailed
from voicebox.models import hub as hub_client
from voicebox.models.downloads import Downloads
from voicebox.models.piper import PIPER
from voicebox.models.store import ModelStore

MODEL = replace(PIPER.model(None), voice_files=("weights",))
CONTENT = random.Random(0).randbytes(2**18)


@pytest.fixture
def store(tmp_path, hub, monkeypatch):
    hub.offer(MODEL, "weights", CONTENT)
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setattr(hub_client, "RETRY_SECONDS", (0, 0, 0))
    return ModelStore(tmp_path / "models")


def fetched(store, name="weights"):
    asyncio.run(Downloads(store).ensure(MODEL, [name]))
    assert not store.partial(MODEL, name).exists()
    return (store.snapshot(MODEL) / name).read_bytes()


def failure(store, name="weights"):
    with pytest.raises(DownloadFailed) as caught:
        fetched(store, name)
    assert store.missing(MODEL, [name])
    return str(caught.value)


def test_a_connection_that_keeps_dropping_is_resumed_while_it_brings_something(hub, store):
    hub.cuts = [1000] * 6
    assert fetched(store) == CONTENT
    assert [start for _, start in hub.gets] == list(range(0, 7000, 1000))


def test_a_hub_that_only_ever_truncates_is_given_up_and_may_ignore_ranges(hub, store):
    hub.cuts, hub.honours_ranges = [1000] * 9, False
    assert "cut short" in failure(store)
    hub.cuts.clear()
    assert fetched(store) == CONTENT


def test_a_stall_fails_and_the_next_try_resumes(hub, store, monkeypatch):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
    hub.flowing.clear()
    assert "stopped answering" in failure(store)
    hub.flowing.set()
    assert fetched(store) == CONTENT
    assert hub.gets[-1] == ("weights", len(CONTENT) // 2)


@pytest.mark.parametrize("method", ["HEAD", "GET"])
@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_is_not_repeated_and_says_where_the_file_goes(hub, store, method, status):
    hub.refusals[method] = [(status, {})]
    message = failure(store)
    assert f"answered {status}" in message and str(store.snapshot(MODEL) / "weights") in message


@pytest.mark.parametrize("method", ["HEAD", "GET"])
def test_a_busy_hub_is_waited_for_as_long_as_it_asks(hub, store, method):
    hub.refusals[method], started = [(429, {"Retry-After": 1}), (503, {})], time.monotonic()
    assert fetched(store) == CONTENT
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize(
    ("refusals", "cause"),
    [
        ([(429, {})] * 4, "429 Too Many Requests for weights; try again later"),
        ([(429, {"Retry-After": 3600})], "try again in 3600 s"),
        ([(200, {"Content-Type": "text/html"})], "a web page came"),
    ],
)
def test_a_hub_that_stays_busy_or_is_no_hub_says_so(hub, store, refusals, cause):
    hub.refusals["HEAD"] = list(refusals)
    assert cause in failure(store)


def test_a_small_file_is_checked_by_its_id_in_git(hub, store):
    hub.offer(MODEL, "config", b'{"a": 1}')
    hub.corrupt.add("config")
    assert "checksum" in failure(store, "config")
    hub.corrupt.clear()
    assert fetched(store, "config") == b'{"a": 1}'


@pytest.mark.parametrize(
    ("left", "starts"),
    [(CONTENT, []), (bytes(500), [500, 0]), (CONTENT + b"more", [0])],
    ids=["whole", "wrong", "long"],
)
def test_what_an_earlier_run_left_is_used_only_if_sound(hub, store, left, starts):
    store.partial(MODEL, "weights").parent.mkdir(parents=True)
    store.partial(MODEL, "weights").write_bytes(left)
    assert fetched(store) == CONTENT
    assert [start for _, start in hub.gets] == starts


def test_those_who_wait_share_a_failure_only_if_it_is_theirs(hub, store):
    async def wait_together():
        downloads = Downloads(store)
        waits = (downloads.ensure(MODEL, [name]) for name in ("absent", "absent", "weights"))
        return await asyncio.gather(*waits, return_exceptions=True)

    first, second, third = asyncio.run(wait_together())
    assert "404" in str(first) and str(second) == str(first) and third is None
    assert sum(path.endswith("absent") for path in hub.requests) == 1


def test_a_disk_without_room_is_found_out_before_any_transfer(hub, sandbox, tmp_path):
    for name in PIPER.model(None).voice_files:
        hub.offer(MODEL, name, bytes(5 * 2**20))
    sandbox.mount_disk(tmp_path / "models", megabytes=8)
    result = subprocess.run(
        [sandbox.program, "models", "download", "piper"],
        env=environment(HF_ENDPOINT=hub.url, VOICEBOX_MODELS_DIR=tmp_path / "models"),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, hub.gets) == (1, [])
    assert "needs 60 MB" in result.stderr and "8 MB are free" in result.stderr
