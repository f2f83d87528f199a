from asyncio import to_thread
from collections.abc import AsyncIterator
from typing import Any, Literal

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voicebox.api.history import generation_out
from voicebox.api.inputs import read_json
from voicebox.api.responses import event_stream, message
from voicebox.api.services import services
from voicebox.errors import InvalidInput, NotFound
from voicebox.speech.plan import SpeechRequest, ignored_fields, make_plan

STATUS_FIELDS = ("id", "status", "duration", "error", "source")


class GenerateIn(SpeechRequest):
    profile_id: str
    model_size: Literal["1.7B", "0.6B", "1B", "3B"] | None = None
    personality: bool = False
    effects_chain: list[dict[str, Any]] | None = None


async def generate(request: Request) -> Response:
    body, app = await read_json(request, GenerateIn), services(request)
    profile = await to_thread(app.library.profiles.get, body.profile_id)
    if any(effect.get("enabled", True) for effect in body.effects_chain or ()):
        raise InvalidInput("Effects are not part of this version of the server")
    if body.personality and profile.personality:
        raise InvalidInput("Rewriting in character is not part of this version of the server")
    plan = await make_plan(app.pipeline.downloads, body, profile)
    generation = await app.jobs.submit(profile.id, plan)
    ignored = ignored_fields(plan)
    headers = {"X-Voicebox-Ignored": ", ".join(ignored)} if ignored else None
    return JSONResponse(generation_out(generation, without="profile_name"), headers=headers)


async def follow_status(request: Request) -> Response:
    generation_id = request.path_params["id"]

    async def frames() -> AsyncIterator[dict[str, Any]]:
        try:
            async for generation in services(request).jobs.follow(generation_id):
                yield {field: getattr(generation, field) for field in STATUS_FIELDS}
        except NotFound:
            yield {"status": "not_found", "id": generation_id}

    return event_stream(frames())


async def cancel(request: Request) -> Response:
    await services(request).jobs.cancel(request.path_params["id"])
    return message("Generation cancelled")


async def retry(request: Request) -> Response:
    generation = await services(request).jobs.retry(request.path_params["id"])
    return JSONResponse(generation_out(generation, without="profile_name"))


ROUTES = (
    Route("/generate", generate, methods=["POST"]),
    Route("/generate/{id}/status", follow_status),
    Route("/generate/{id}/cancel", cancel, methods=["POST"]),
    Route("/generate/{id}/retry", retry, methods=["POST"]),
)
