from asyncio import to_thread
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from voicebox import MB
from voicebox.api.files import converted, stored_file
from voicebox.api.inputs import Upload
from voicebox.api.openai import Name
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import Services, services
from voicebox.errors import Gone, InvalidInput, VoiceboxError
from voicebox.hearing import Listening
from voicebox.library.captures import Capture
from voicebox.library.preferences import CaptureSettings, Flags, LlmSize
from voicebox.models.entries import Model
from voicebox.models.llms import DOWNLOAD_MB, LLMS
from voicebox.models.whisper import WHISPERS, named_whisper, whisper_language
from voicebox.speech.refinement import refine

SOURCES = ("dictation", "recording", "file")
MAX_PAGE = 200


class CaptureIn(Upload):
    max_file_bytes = 2048 * MB
    source: Name = "file"
    language: Name = ""
    stt_model: Name = ""


class CapturesQuery(BaseModel):
    limit: int = 50
    offset: int = 0


class RefineIn(BaseModel):
    flags: Flags | None = None
    model_size: LlmSize | None = None


class RetranscribeIn(BaseModel):
    model: Name | None = None
    language: Name | None = None


@dataclass(frozen=True)
class NewCapture(Capture):
    auto_refine: bool
    allow_auto_paste: bool


class CapturePage(TypedDict):
    items: list[Capture]
    total: int


class Ready(TypedDict):
    ready: bool
    model_name: str
    display_name: str
    size: str | None
    size_mb: int | None


class Readiness(TypedDict):
    stt: Ready
    llm: Ready


def capture_page(app: Services, limit: int, offset: int) -> tuple[list[Capture], int]:
    if not (1 <= limit <= MAX_PAGE and 0 <= offset < 2**63):
        raise InvalidInput(f"The limit must be 1 to {MAX_PAGE}, and the offset 0 or more")
    return app.library.captures.page(limit, offset)


async def _settings(app: Services) -> CaptureSettings:
    return await to_thread(app.library.preferences.get, CaptureSettings)


async def _transcribe(
    app: Services, capture: Capture, model: Model, language: str | None
) -> Capture:
    path = app.library.folder / capture.audio_path
    heard = await app.transcriber.hear_stored(path, model, Listening(language))
    store = partial(app.library.captures.set_transcript, capture.id)
    return await to_thread(store, heard.text, str(model.size), language)


async def create_capture(request: Request, form: CaptureIn) -> Json[NewCapture]:
    """The recording is stored first, and stays whatever becomes of its transcription."""
    app, settings = services(request), await _settings(services(request))
    if form.source not in SOURCES:
        raise InvalidInput(f"The source must be one of {', '.join(SOURCES)}")
    model = named_whisper(form.stt_model or settings.stt_model)
    language = whisper_language(form.language or settings.language)
    write = partial(app.library.decoder.write_wav, form.file.file)
    capture = await app.run_heavy(lambda: app.library.captures.add(form.source, language, write))
    try:
        capture = await _transcribe(app, capture, model, language)
    except VoiceboxError as error:
        raise type(error)(f"{error}. The recording is kept as the capture {capture.id}") from error
    choices = settings.model_dump(include={"auto_refine", "allow_auto_paste"})
    return Json(NewCapture(**vars(capture), **choices))


def list_captures(request: Request, query: CapturesQuery) -> Json[CapturePage]:
    items, total = capture_page(services(request), query.limit, query.offset)
    return Json({"items": items, "total": total})


def get_capture(request: Request) -> Json[Capture]:
    return Json(services(request).library.captures.get(request.path_params["id"]))


async def get_capture_audio(request: Request) -> Response:
    app = services(request)
    capture = await to_thread(app.library.captures.get, request.path_params["id"])
    wav = await converted(app, app.library.folder / capture.audio_path, "wav")
    return stored_file(wav, f"capture_{capture.id}.wav")


def delete_capture(request: Request) -> Json[Message]:
    services(request).library.captures.delete(request.path_params["id"])
    return message("Capture deleted")


async def refine_capture(request: Request, body: RefineIn) -> Json[Capture]:
    app, settings = services(request), await _settings(services(request))
    capture = await to_thread(app.library.captures.get, request.path_params["id"])
    size, flags = body.model_size or settings.llm_model, body.flags or settings
    text = await refine(app.writer, LLMS[size], capture.transcript_raw, flags)
    used = flags.model_dump(include=set(Flags.model_fields))
    return Json(await to_thread(app.library.captures.set_refinement, capture.id, text, size, used))


async def retranscribe(request: Request, body: RetranscribeIn) -> Json[Capture]:
    app, settings = services(request), await _settings(services(request))
    capture = await to_thread(app.library.captures.get, request.path_params["id"])
    if not (app.library.folder / capture.audio_path).is_file():
        raise Gone("The capture's audio file is missing")
    model = named_whisper(body.model or settings.stt_model)
    language = whisper_language(body.language or capture.language or settings.language)
    return Json(await _transcribe(app, capture, model, language))


def get_readiness(request: Request) -> Json[Readiness]:
    app = services(request)
    settings = app.library.preferences.get(CaptureSettings)

    def ready(model: Model) -> Ready:
        return {
            "ready": app.pipeline.store.is_downloaded(model),
            "model_name": model.name,
            "display_name": model.display_name,
            "size": model.size,
            "size_mb": DOWNLOAD_MB.get(model.size or ""),
        }

    return Json(
        {"stt": ready(WHISPERS[settings.stt_model]), "llm": ready(LLMS[settings.llm_model])}
    )


ROUTES = (
    Operation("POST /captures", create_capture, "Keep a recording and transcribe it"),
    Operation("GET /captures", list_captures, "A page of captures, newest first"),
    Operation("GET /captures/{id}", get_capture, "One capture"),
    Operation("GET /captures/{id}/audio", get_capture_audio, "Its audio", ["audio/wav"]),
    Operation("DELETE /captures/{id}", delete_capture, "Delete a capture"),
    Operation("POST /captures/{id}/refine", refine_capture, "Turn its transcript into prose"),
    Operation("POST /captures/{id}/retranscribe", retranscribe, "Transcribe it again"),
    Operation("GET /capture/readiness", get_readiness, "Whether dictation's models are here"),
)
