import asyncio
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest

from voicebox.errors import EngineFailed
from voicebox.models.catalogue import DUMMY
from voicebox.utterance import Utterance, Voice
from voicebox.worker.client import Worker


def utterance(text="a b c", **options):
    return Utterance(text, Voice("one"), options=DUMMY.options(**options).model_dump())


async def spoken(worker, *arguments, **options):
    return [piece async for piece in worker.speak(utterance(*arguments, **options))]


def with_worker(scenario, **settings):
    async def run():
        worker = await Worker.start(**settings)
        try:
            await worker.load(DUMMY.module, Path(), Path())
            await scenario(worker)
        finally:
            await worker.stop()

    asyncio.run(run())


def test_a_worker_that_makes_no_progress_is_stopped():
    async def scenario(worker):
        with pytest.raises(EngineFailed, match="no progress for 3 s"):
            await spoken(worker, fault="hang")
        assert not worker.alive

    with_worker(scenario, stall_seconds=3)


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
