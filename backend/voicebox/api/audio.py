"""A generation's audio in any format, and the timings of its words."""

from asyncio import to_thread
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response

from voicebox.api.files import attachment, converted, plain_name, stored_file
from voicebox.api.operations import Operation
from voicebox.api.responses import Json
from voicebox.api.services import services
from voicebox.audio.formats import AUDIO_TYPES
from voicebox.errors import NotFound
from voicebox.library.generations import Generation
from voicebox.library.loose_files import TIMINGS
from voicebox.text.subtitles import MEDIA_TYPES, subtitles
from voicebox.text.timings import read_timings

TIMINGS_TYPES = ("application/json", *MEDIA_TYPES.values())
NAMING_CHARS = 30


class AudioQuery(BaseModel):
    format: Literal["wav", "mp3", "opus", "ogg", "aac", "m4a", "m4b", "flac", "pcm"] | None = None


class TimingsQuery(BaseModel):
    format: Literal["json", "srt", "vtt"] = "json"


def finished(request: Request) -> tuple[Generation, Path]:
    """With its default version's file."""
    library = services(request).library
    generation = library.generations.get(request.path_params["id"])
    if not generation.audio_path:
        raise NotFound(f"The generation has no audio: its status is {generation.status}")
    return generation, library.folder / generation.audio_path


def name_by_text(generation: Generation) -> str:
    return plain_name(generation.text[:NAMING_CHARS], "generation")


async def get_audio(request: Request, query: AudioQuery) -> Response:
    generation, path = await to_thread(finished, request)
    path = await converted(services(request), path, query.format)
    return stored_file(path, f"generation_{generation.id}{path.suffix}")


async def get_version_audio(request: Request, query: AudioQuery) -> Response:
    app = services(request)
    version = await to_thread(app.library.versions.get, request.path_params["id"])
    path = await converted(app, app.library.folder / version.audio_path, query.format)
    label = plain_name(version.label, "version")
    return stored_file(path, f"generation_{version.generation_id}_{label}{path.suffix}")


async def export_audio(request: Request) -> Response:
    generation, path = await to_thread(finished, request)
    wav = await converted(services(request), path, "wav")
    return stored_file(wav, f"{name_by_text(generation)}.wav")


def get_timings(request: Request, query: TimingsQuery) -> Response:
    kind, (generation, path) = query.format, finished(request)
    timings = read_timings(path.with_suffix(f".{TIMINGS}"))
    try:
        if kind == "json":
            return Json({"timings": [timing.public() for timing in timings]})
        headers = attachment(f"generation_{generation.id}.{kind}")
        return Response("".join(subtitles(timings, kind)), 200, headers, MEDIA_TYPES[kind])
    except FileNotFoundError:
        raise NotFound("The generation was stored without timings; generate it again") from None


ROUTES = (
    Operation("GET /audio/version/{id}", get_version_audio, "A version's audio", AUDIO_TYPES),
    Operation(
        "GET /history/{id}/export-audio", export_audio, "A WAV named by its text", ["audio/wav"]
    ),
    Operation("GET /audio/{id}", get_audio, "A generation's audio", AUDIO_TYPES),
    Operation("GET /audio/{id}/timings", get_timings, "Its words' timings", TIMINGS_TYPES),
)
