"""The long-lived objects that routes work with. The lifespan owns them."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from voicebox.library.library import Library
from voicebox.lifetime import Lifetime
from voicebox.models.gpu_builds import GpuBuild
from voicebox.models.moving import Mover
from voicebox.speech.jobs import Jobs
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.transcriber import Transcriber
from voicebox.speech.writer import Writer

MAX_HEAVY_TASKS = 4

T = TypeVar("T")


@dataclass(frozen=True)
class Services:
    library: Library
    pipeline: Pipeline
    transcriber: Transcriber
    writer: Writer
    jobs: Jobs
    mover: Mover
    gpu_builds: Mapping[str, GpuBuild]
    lifetime: Lifetime
    _heavy: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MAX_HEAVY_TASKS))

    async def run_heavy(self, work: Callable[[], T]) -> T:
        """For seconds of work: a burst of it must take neither all the memory nor every thread."""
        async with self._heavy:
            return await run_in_threadpool(work)


def services(request: Request) -> Services:
    found: Services = request.state.services
    return found
