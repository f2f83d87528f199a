import asyncio
import sys
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest

from voicebox.errors import EngineFailed
from voicebox.models.dummy import DUMMY
from voicebox.utterance import Utterance, Voice
from voicebox.worker import client
from voicebox.worker.client import Worker


def utterance(text="a b c", **options):
    return Utterance(text, Voice("one"), options=DUMMY.options(**options).model_dump())


async def spoken(worker, *arguments, **options):
    return [piece async for piece in worker.speak(utterance(*arguments, **options))]


def with_worker(scenario):
    async def run():
        worker = await Worker.start(stall_seconds=60)
        try:
            await worker.load(DUMMY.module, Path(), Path())
            await scenario(worker)
        finally:
            await worker.stop()

    asyncio.run(run())


def test_a_motionless_worker_is_stopped_early_but_a_slow_one_is_not(monkeypatch):
    monkeypatch.setattr(client, "MOTIONLESS_SECONDS", 3)

    async def scenario(worker):
        assert len(await spoken(worker, delay_seconds=4)) == 3
        with pytest.raises(EngineFailed, match=r"no progress for [34] s"):
            await spoken(worker, fault="hang")
        assert not worker.alive

    with_worker(scenario)


def test_leaving_a_request_keeps_the_worker_and_none_of_its_audio():
    async def scenario(worker):
        async with aclosing(worker.speak(utterance("word " * 500))) as pieces:
            await anext(pieces)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(spoken(worker, delay_seconds=60), 0.1)
        assert len(await spoken(worker)) == 3

    with_worker(scenario)


def test_a_killed_worker_says_so():
    async def scenario(worker):
        (child,) = (p for p in psutil.Process().children() if "worker" in p.cmdline())
        child.kill()
        with pytest.raises(EngineFailed, match=r"engine's process"):
            await spoken(worker)

    with_worker(scenario)


def test_a_crash_is_explained_by_what_the_worker_last_wrote(monkeypatch):
    dying = [sys.executable, "-c", "raise SystemExit('libgomp is missing')"]
    monkeypatch.setattr(client, "own_command", lambda name: dying)
    with pytest.raises(EngineFailed, match=r"exit code 1. It last wrote: libgomp is missing$"):
        with_worker(spoken)
