from asyncio import to_thread
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any, Literal, Self

from pydantic import Field, model_validator
from starlette.requests import Request
from starlette.responses import Response

from voicebox import MB
from voicebox.api.history import GenerationOut, generation_out
from voicebox.api.inputs import Upload
from voicebox.api.live import audio_response
from voicebox.api.operations import Operation
from voicebox.api.responses import EVENTS, Json, Message, event_stream, ignored_header, message
from voicebox.api.services import Services, services
from voicebox.audio.formats import FORMATS
from voicebox.chains import enabled
from voicebox.errors import InvalidInput, NotFound
from voicebox.exchange.recordings import import_recording
from voicebox.hearing import to_pcm
from voicebox.library.generations import Generation, Status
from voicebox.library.profiles import Profile
from voicebox.models.catalogue import ENGINES
from voicebox.speech.admission import checked_plan
from voicebox.speech.character import rewrite
from voicebox.speech.effects import through_effects
from voicebox.speech.plan import MAX_TEXT_CHARS, Plan, SpeechRequest
from voicebox.speech.script import script_for
from voicebox.speech.spool import Spool

STATUS_FIELDS = ("id", "status", "duration", "error", "source")
IDLE_SIZE = "1.7B"


class GenerateIn(SpeechRequest):
    profile_id: str
    text: str = Field(min_length=1, max_length=MAX_TEXT_CHARS)
    instruct: str | None = Field(None, max_length=500)
    model_size: Literal["1.7B", "0.6B", "1B", "3B"] | None = None
    personality: bool = False

    @model_validator(mode="after")
    def _without_idle_size(self) -> Self:
        """The desktop app's form holds this size until one is chosen, whatever the engine."""
        sizes = [m.size for engine in ENGINES if engine.name == self.engine for m in engine.models]
        if sizes and self.model_size == IDLE_SIZE and IDLE_SIZE not in sizes:
            self.model_size = None
        return self


class RecordingIn(Upload):
    max_file_bytes = 200 * MB


async def queue(
    app: Services,
    profile: Profile,
    wanted: SpeechRequest,
    in_character: bool,
    source: str | None = None,
    spool: Spool | None = None,
) -> tuple[Generation, Plan]:
    plan = await checked_plan(app.pipeline, app.library, wanted, profile)
    if in_character and (personality := (profile.personality or "").strip()):
        rewritten = {"text": await rewrite(app.writer, personality, wanted.text, wanted.seed)}
        plan = await checked_plan(
            app.pipeline, app.library, wanted.model_copy(update=rewritten), profile
        )
        source = source or "personality_speak"
    return await app.jobs.submit(profile.id, plan, source or "manual", spool), plan


async def generate(request: Request, body: GenerateIn) -> Json[GenerationOut]:
    app = services(request)
    profile = await to_thread(app.library.profiles.get, body.profile_id)
    generation, plan = await queue(app, profile, body, body.personality)
    return Json(generation_out(generation, GenerationOut), headers=ignored_header(plan))


async def generate_aloud(request: Request, body: GenerateIn) -> Response:
    app = services(request)
    profile = await to_thread(app.library.profiles.get, body.profile_id)
    spool = await to_thread(Spool, app.library.folder)
    generation, plan = await queue(app, profile, body, body.personality, spool=spool)
    pieces, chain = spool.pieces(), enabled(plan.effects_chain)

    async def frames() -> AsyncIterator[dict[str, Any]]:
        yield {"generation": generation_out(generation, GenerationOut)}
        async with aclosing(through_effects(pieces, chain, True) if chain else pieces) as heard:
            async for piece in heard:
                yield {
                    "audio": b64encode(to_pcm(piece.audio.samples)).decode(),
                    "rate": piece.audio.rate,
                    "timings": [timing.public() for timing in piece.timings],
                }

    return event_stream(frames())


async def stream(request: Request, body: GenerateIn) -> Response:
    app = services(request)
    profile = await to_thread(app.library.profiles.get, body.profile_id)
    plan = await checked_plan(app.pipeline, app.library, body, profile)
    script = await script_for(app.pipeline.downloads, app.library, plan, profile)
    if app.pipeline.store.missing(script.model, script.model.files or script.voice.files):
        raise InvalidInput(
            f"{script.model.display_name} is not downloaded; use POST /models/download or /generate"
        )
    ignored = ignored_header(plan, others=["personality"] * body.personality)
    headers = {"Content-Disposition": 'attachment; filename="speech.wav"', **ignored}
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
    generation = await services(request).jobs.repeat(request.path_params["id"], Status.FAILED)
    return Json(generation_out(generation, GenerationOut))


async def regenerate(request: Request) -> Json[GenerationOut]:
    generation = await services(request).jobs.repeat(request.path_params["id"], Status.COMPLETED)
    return Json(generation_out(generation, GenerationOut))


async def import_audio(request: Request, form: RecordingIn) -> Json[GenerationOut]:
    app, name = services(request), form.file.filename or ""
    generation = await app.run_heavy(lambda: import_recording(app.library, name, form.file.file))
    return Json(generation_out(generation, GenerationOut))


ROUTES = (
    Operation("POST /generate", generate, "Queue a generation"),
    Operation("POST /generate/live", generate_aloud, "Queue one, and hear it being made", EVENTS),
    Operation("POST /generate/stream", stream, "Stream speech, storing nothing", ["audio/wav"]),
    Operation("GET /generate/{id}/status", follow_status, "Follow a generation to its end", EVENTS),
    Operation("POST /generate/{id}/cancel", cancel, "Cancel a generation"),
    Operation("POST /generate/{id}/retry", retry, "Run a failed generation again"),
    Operation("POST /generate/{id}/regenerate", regenerate, "Add another take"),
    Operation("POST /generate/import", import_audio, "Put an audio file into the history"),
)
