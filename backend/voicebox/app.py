"""The wiring of one running server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette

from voicebox.api import audio, generate, history, models, openai, profiles, samples, system, text
from voicebox.api.guards import guards
from voicebox.api.responses import HANDLED_ERRORS, error_response
from voicebox.api.services import Services
from voicebox.folders import Folders
from voicebox.library.library import Library
from voicebox.lifetime import Lifetime
from voicebox.speech.jobs import Jobs
from voicebox.speech.pipeline import Pipeline

RESOURCES = (system, profiles, samples, generate, history, audio, text, openai, models)


def create_app(folders: Folders, library: Library, lifetime: Lifetime, host: str) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, Services]]:
        pipeline = Pipeline(folders)
        jobs = Jobs(library, pipeline)
        try:
            yield {"services": Services(library, pipeline, jobs, lifetime)}
        finally:
            await jobs.close()
            await pipeline.aclose()

    return Starlette(
        routes=[route for resource in RESOURCES for route in resource.ROUTES],
        middleware=guards(host),
        exception_handlers=dict.fromkeys(HANDLED_ERRORS, error_response),
        lifespan=lifespan,
    )
