"""The wiring of one running server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette

from voicebox.api import (
    audio,
    generate,
    history,
    models,
    openai,
    profiles,
    samples,
    system,
    text,
    transcribe,
)
from voicebox.api.guards import guards
from voicebox.api.responses import HANDLED_ERRORS, error_response
from voicebox.api.services import Services
from voicebox.folders import Folders
from voicebox.library.library import Library
from voicebox.lifetime import Lifetime
from voicebox.settings import Access, Limits
from voicebox.speech.jobs import Jobs
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.transcriber import Transcriber

RESOURCES = (system, profiles, samples, generate, history, audio, text, transcribe, openai, models)


def create_app(
    folders: Folders, library: Library, lifetime: Lifetime, access: Access, limits: Limits
) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, Services]]:
        pipeline = Pipeline(folders, limits)
        pipeline.workers.device_choice()
        jobs = Jobs(library, pipeline, limits.max_queue)
        # At the signal itself: a kill may follow in 100 ms, and no further job may have started.
        queue = asyncio.create_task(jobs.run_until(lifetime.stop))
        try:
            yield {"services": Services(library, pipeline, Transcriber(pipeline), jobs, lifetime)}
        finally:
            lifetime.stop.set()
            await queue
            await pipeline.aclose()

    return Starlette(
        routes=[route for resource in RESOURCES for route in resource.ROUTES],
        middleware=guards(access),
        exception_handlers=dict.fromkeys(HANDLED_ERRORS, error_response),
        lifespan=lifespan,
    )
