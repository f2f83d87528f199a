"""The wiring of one running server."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from starlette.applications import Starlette

from voicebox.api import (
    archives,
    audio,
    avatars,
    bindings,
    captures,
    channels,
    docs,
    effects,
    generate,
    gpu_builds,
    history,
    llm,
    mcp,
    models,
    openai,
    page,
    preferences,
    profiles,
    samples,
    speak,
    stories,
    story_items,
    system,
    tasks,
    text,
    transcribe,
    versions,
)
from voicebox.api.guards import guards
from voicebox.api.responses import HANDLED_ERRORS, error_response
from voicebox.api.services import Services
from voicebox.folders import Folders
from voicebox.library.library import Library
from voicebox.lifetime import Lifetime
from voicebox.models.gpu_builds import GpuBuild
from voicebox.models.moving import Mover
from voicebox.settings import GPU_BUILDS, Access, BuildSource, Limits
from voicebox.speech.jobs import Jobs
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.transcriber import Transcriber
from voicebox.speech.writer import Writer

RESOURCES = (
    system, docs, profiles, samples, avatars, generate, speak, history, versions, audio, effects,
    stories, story_items, archives, text, transcribe, captures, llm, openai, models, gpu_builds,
    tasks, preferences, channels, bindings, mcp, page,
)  # fmt: skip

log = logging.getLogger(__name__)


def create_app(
    folders: Folders,
    library: Library,
    lifetime: Lifetime,
    access: Access,
    limits: Limits,
    sources: Mapping[str, BuildSource | None],
) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, Services]]:
        pipeline = Pipeline(folders, limits)
        pipeline.workers.device_choice()
        jobs = Jobs(library, pipeline, limits.max_queue)
        mover = Mover(pipeline.downloads, pipeline.workers.unload)
        builds = {kind: GpuBuild(kind, folders.data, sources[kind]) for kind in GPU_BUILDS}
        for warning in filter(None, map(GpuBuild.displacement, builds.values())):
            log.warning(warning)
        helpers = Transcriber(pipeline), Writer(pipeline)
        # At the signal itself: a kill may follow in 100 ms, and no further job may have started.
        queue = asyncio.create_task(jobs.run_until(lifetime.stop))
        try:
            yield {"services": Services(library, pipeline, *helpers, jobs, mover, builds, lifetime)}
        finally:
            lifetime.stop.set()
            await queue
            await asyncio.gather(mover.aclose(), *(build.aclose() for build in builds.values()))
            await pipeline.aclose()

    return Starlette(
        routes=[route for resource in RESOURCES for route in resource.ROUTES],
        middleware=guards(access),
        exception_handlers=dict.fromkeys(HANDLED_ERRORS, error_response),
        lifespan=lifespan,
    )
