"""A generation's audio in any format, and the timings of its words."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voicebox.api.inputs import read_query
from voicebox.api.responses import audio_file
from voicebox.api.services import services
from voicebox.audio.formats import FORMATS
from voicebox.errors import NotFound
from voicebox.files import atomic_file
from voicebox.library.generations import TIMINGS, Generation
from voicebox.text.subtitles import MEDIA_TYPES, subtitles
from voicebox.text.timings import read_timings


class AudioQuery(BaseModel):
    format: Literal["wav", "mp3", "opus", "ogg", "aac", "m4a", "m4b", "flac", "pcm"] = "wav"


class TimingsQuery(BaseModel):
    format: Literal["json", "srt", "vtt"] = "json"


def _finished(request: Request) -> Generation:
    generation = services(request).library.generations.get(request.path_params["id"])
    if not generation.audio_path:
        raise NotFound(f"The generation has no audio: its status is {generation.status}")
    return generation


def get_audio(request: Request) -> Response:
    library, extension = services(request).library, read_query(request, AudioQuery).format
    generation = _finished(request)
    wav = library.folder / generation.audio_path
    # A conversion is kept, since a player asks for one file many times, a range at a time.
    path = wav if extension == "wav" else library.generations.file(generation.id, extension)
    if wav.is_file() and not path.is_file():
        _convert(wav, path)
    return audio_file(path, f"generation_{generation.id}.{extension}")


def _convert(wav: Path, path: Path) -> None:
    from voicebox.audio.encode import transcode  # FFmpeg is too slow to load at start-up.

    with atomic_file(path) as file:
        transcode(wav, FORMATS[path.suffix[1:]], file)
    if not wav.is_file():  # Deleted meanwhile.
        path.unlink(missing_ok=True)


def get_timings(request: Request) -> Response:
    kind, generation = read_query(request, TimingsQuery).format, _finished(request)
    path = services(request).library.generations.file(generation.id, TIMINGS)
    if not path.is_file():
        raise NotFound("The generation was stored without timings; generate it again")
    if kind == "json":
        return JSONResponse({"timings": [timing.public() for timing in read_timings(path)]})
    headers = {"Content-Disposition": f'attachment; filename="generation_{generation.id}.{kind}"'}
    return Response("".join(subtitles(read_timings(path), kind)), 200, headers, MEDIA_TYPES[kind])


ROUTES = (Route("/audio/{id}", get_audio), Route("/audio/{id}/timings", get_timings))
