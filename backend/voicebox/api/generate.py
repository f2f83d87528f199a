from asyncio import to_thread
from collections.abc import AsyncIterator
from typing import Any, Literal

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response

from voicebox.api.history import GenerationOut, generation_out
from voicebox.api.live import audio_response
from voicebox.api.operations import Operation
from voicebox.api.responses import EVENTS, Json, Message, event_stream, ignored_header, message
from voicebox.api.services import Services, services
from voicebox.audio.formats import FORMATS
from voicebox.errors import InvalidInput, NotFound
from voicebox.library.profiles import Profile
from voicebox.speech.admission import checked_plan
from voicebox.speech.plan import MAX_TEXT_CHARS, Plan, SpeechRequest
from voicebox.speech.script import script_for

STATUS_FIELDS = ("id", "status", "duration", "error", "source")


class GenerateIn(SpeechRequest):
    profile_id: str
    text: str = Field(min_length=1, max_length=MAX_TEXT_CHARS)
    instruct: str | None = Field(None, max_length=500)
    model_size: Literal["1.7B", "0.6B", "1B", "3B"] | None = None
    personality: bool = False
    effects_chain: list[dict[str, Any]] | None = None


async def _profile_and_plan(app: Services, body: GenerateIn) -> tuple[Profile, Plan]:
    profile = await to_thread(app.library.profiles.get, body.profile_id)
    if any(effect.get("enabled", True) for effect in body.effects_chain or ()):
        raise InvalidInput("Effects are not part of this version of the server")
    return profile, await checked_plan(app.pipeline, app.library, body, profile)


async def generate(request: Request, body: GenerateIn) -> Json[GenerationOut]:
    app = services(request)
    profile, plan = await _profile_and_plan(app, body)
    if body.personality and profile.personality:
        raise InvalidInput("Rewriting in character is not part of this version of the server")
    generation = await app.jobs.submit(profile.id, plan)
    out = generation_out(generation, GenerationOut)
    return Json(out, headers=ignored_header(plan))


async def stream(request: Request, body: GenerateIn) -> Response:
    app = services(request)
    profile, plan = await _profile_and_plan(app, body)
    script = await script_for(app.pipeline.downloads, app.library, plan, profile)
    if app.pipeline.store.missing(script.model, script.model.files or script.voice.files):
        raise InvalidInput(
            f"{script.model.display_name} is not downloaded; use POST /models/download or /generate"
        )
    headers = {"Content-Disposition": 'attachment; filename="speech.wav"', **ignored_header(plan)}
    return audio_response(app.pipeline.speak(script, live=True), FORMATS["wav"], headers)


async def follow_status(request: Request) -> Response:
    generation_id = request.path_params["id"]

    async def frames() -> AsyncIterator[dict[str, Any]]:
        try:
            async for state in services(request).jobs.follow(generation_id):
                frame = {field: getattr(state.generation, field) for field in STATUS_FIELDS}
                progress = {"progress": state.percent, "fitting_voice": state.is_fitting}
                yield frame | progress | {"queue_position": state.queue_position}
        except NotFound:
            yield {"status": "not_found", "id": generation_id}

    return event_stream(frames())


async def cancel(request: Request) -> Json[Message]:
    await services(request).jobs.cancel(request.path_params["id"])
    return message("Generation cancelled")


async def retry(request: Request) -> Json[GenerationOut]:
    generation = await services(request).jobs.retry(request.path_params["id"])
    return Json(generation_out(generation, GenerationOut))


ROUTES = (
    Operation("POST /generate", generate, "Queue a generation"),
    Operation("POST /generate/stream", stream, "Stream speech, storing nothing", ["audio/wav"]),
    Operation("GET /generate/{id}/status", follow_status, "Follow a generation to its end", EVENTS),
    Operation("POST /generate/{id}/cancel", cancel, "Cancel a generation"),
    Operation("POST /generate/{id}/retry", retry, "Run a failed generation again"),
)
