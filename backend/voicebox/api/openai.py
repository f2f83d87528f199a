"""OpenAI's speech API."""

import base64
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from pydantic import BaseModel, Field, StringConstraints
from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from voicebox.api.live import LiveResponse, audio_response, encoded
from voicebox.api.operations import Operation
from voicebox.api.responses import EVENTS, Json, ignored_header, openai_error, openai_event
from voicebox.api.services import Services, services
from voicebox.audio.formats import AUDIO_TYPES, FORMATS, Format
from voicebox.errors import NotFound, NothingToSpeak, VoiceboxError
from voicebox.models.catalogue import ENGINES, LISTED_ENGINES
from voicebox.models.entries import Engine, Language
from voicebox.models.kokoro import OPENAI_VOICES
from voicebox.models.presets import presets_at_hand
from voicebox.models.whisper import OPENAI_LISTENERS, WHISPERS
from voicebox.speech.admission import checked_plan
from voicebox.speech.named_voices import named_voice
from voicebox.speech.piece import Piece
from voicebox.speech.plan import MAX_SEED, MAX_SPEED, MAX_TEXT_CHARS, MIN_SPEED, SpeechRequest
from voicebox.speech.script import script_for
from voicebox.utterance import Audio

# These, and their dated versions, mean the voice's own engine.
OPENAI_MODELS = ("tts-1", "tts-1-hd", "gpt-4o-mini-tts")
LISTENERS = (*OPENAI_LISTENERS, *(model.name for model in WHISPERS.values()))
SILENCE_SECONDS, SILENCE_RATE = 0.25, 24_000
# libsndfile cannot read a FLAC that does not state its length, so up to OpenAI's own limit
# one is finished before it is sent.
WHOLE_FLAC_CHARS = 4096


Name = Annotated[str, StringConstraints(max_length=200)]


class VoiceIn(BaseModel):
    id: Name


class SpeechIn(BaseModel):
    input: str = Field(max_length=MAX_TEXT_CHARS)
    model: Name = "tts-1"
    voice: Name | VoiceIn | None = None
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] | None = None
    speed: float | None = Field(None, ge=MIN_SPEED, le=MAX_SPEED)
    instructions: str | None = Field(None, max_length=4096)
    stream_format: Literal["audio", "sse"] | None = None
    # Beyond OpenAI's.
    language: Language | None = None
    seed: int | None = Field(None, ge=0, le=MAX_SEED)
    normalize_text: bool = True
    options: dict[str, Any] = {}


class OpenAIModel(TypedDict):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str


class OpenAIModelList(TypedDict):
    object: Literal["list"]
    data: list[OpenAIModel]


class VoiceOut(TypedDict):
    id: str
    name: str
    language: str
    # Of an engine's own preset.
    engine: NotRequired[str]
    downloaded: NotRequired[bool]


class VoiceList(TypedDict):
    voices: list[VoiceOut]


async def create_speech(request: Request, body: SpeechIn) -> Response:
    pieces, headers = await _speech(services(request), body)
    form = FORMATS[body.response_format or "mp3"]
    if body.stream_format == "sse":
        return LiveResponse(_events(pieces, form), "text/event-stream", headers)
    whole = body.response_format == "flac" and len(body.input) <= WHOLE_FLAC_CHARS
    return audio_response(pieces, form, headers, whole)


async def _speech(
    app: Services, body: SpeechIn
) -> tuple[AsyncGenerator[Piece, None], dict[str, str]]:
    engine, size = _engine_and_size(body.model)
    wanted = SpeechRequest(
        text=body.input,
        engine=engine.name if engine else None,
        model_size=size,
        instruct=body.instructions,
        speed=body.speed or 1,
        **body.model_dump(include={"language", "seed", "normalize_text", "options"}),
    )
    downloads = app.pipeline.downloads
    name = body.voice.id if isinstance(body.voice, VoiceIn) else body.voice
    profile = await named_voice(downloads, app.library, name, engine, wanted)
    try:
        plan = await checked_plan(app.pipeline, app.library, wanted, profile)
    except NothingToSpeak:
        # Chat clients send each fragment of a reply, and stop at an error.
        return _silence(), {}
    script = await script_for(downloads, app.library, plan, profile)
    return app.pipeline.speak(script, live=True), ignored_header(plan, {"instruct": "instructions"})


def _engine_and_size(name: str) -> tuple[Engine | None, str | None]:
    if name.startswith(OPENAI_MODELS):
        return None, None
    for engine in ENGINES:
        for model in engine.models:
            if name in (engine.name, model.name):
                return engine, model.size
    raise NotFound(f"The model {name!r} does not exist; the models are {', '.join(_model_names())}")


async def _silence() -> AsyncGenerator[Piece, None]:
    yield Piece(Audio(np.zeros(round(SILENCE_SECONDS * SILENCE_RATE), np.float32), SILENCE_RATE), 1)


async def _events(pieces: AsyncGenerator[Piece, None], form: Format) -> AsyncGenerator[bytes, None]:
    started = False
    try:
        async with aclosing(encoded(pieces, form)) as parts:
            async for content, timings in parts:
                if content or timings:
                    audio = base64.b64encode(content).decode()
                    public = [timing.public() for timing in timings]
                    delta = {"type": "speech.audio.delta", "audio": audio, "timings": public}
                    yield openai_event(delta)
                    started = True
    except VoiceboxError as error:
        if not started:
            raise
        yield openai_event({"type": "error", **openai_error(500, str(error))})
    else:
        # Nothing here is counted in tokens, but clients expect the fields.
        usage = dict.fromkeys(("input_tokens", "output_tokens", "total_tokens"), 0)
        yield openai_event({"type": "speech.audio.done", "usage": usage})


def _model_names() -> list[str]:
    own = (model.name for engine in LISTED_ENGINES for model in engine.models)
    return [*OPENAI_MODELS, *own]


def _model_out(name: str) -> OpenAIModel:
    return {"id": name, "object": "model", "created": 0, "owned_by": "voicebox"}


async def list_models(request: Request) -> Json[OpenAIModelList]:
    return Json({"object": "list", "data": [*map(_model_out, [*_model_names(), *LISTENERS])]})


async def get_model(request: Request) -> Json[OpenAIModel]:
    if (name := request.path_params["name"]) not in LISTENERS:
        _engine_and_size(name)
    return Json(_model_out(name))


def list_voices(request: Request) -> Json[VoiceList]:
    app = services(request)
    profiles = app.library.profiles.all()
    voices = [VoiceOut(id=p.id, name=p.name, language=p.language) for p in profiles]
    for engine in LISTED_ENGINES:
        presets = presets_at_hand(app.pipeline.store, engine)
        # Several languages have an Alex, and clients show only the name.
        model, missing = engine.model(None), app.pipeline.store.missing
        voices += (
            VoiceOut(
                id=p.voice_id,
                name=f"{p.name} ({p.voice_id})",
                language=p.language,
                engine=engine.name,
                downloaded=not missing(model, (*p.files, *model.files)),
            )
            for p in presets
        )
    voices += ({"id": name, "name": name, "language": "en"} for name in OPENAI_VOICES)
    return Json({"voices": voices})


ROUTES = (
    Operation("POST /v1/audio/speech", create_speech, "Stream speech", AUDIO_TYPES + EVENTS),
    Operation("GET /v1/audio/voices", list_voices, "Every name that `voice` can take"),
    Operation("GET /v1/models", list_models, "Every name that `model` can take"),
    Operation("GET /v1/models/{name}", get_model, "One model"),
)
