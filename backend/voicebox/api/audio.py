"""A generation's audio in any format, and the timings of its words."""

from asyncio import to_thread
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response

from voicebox.api.operations import Operation
from voicebox.api.responses import Json, audio_file
from voicebox.api.services import services
from voicebox.audio.formats import AUDIO_TYPES, FORMATS
from voicebox.errors import NotFound
from voicebox.files import atomic_file
from voicebox.library.generations import TIMINGS, Generation
from voicebox.text.subtitles import MEDIA_TYPES, subtitles
from voicebox.text.timings import read_timings

TIMINGS_TYPES = ("application/json", *MEDIA_TYPES.values())


class AudioQuery(BaseModel):
    format: Literal["wav", "mp3", "opus", "ogg", "aac", "m4a", "m4b", "flac", "pcm"] = "wav"


class TimingsQuery(BaseModel):
    format: Literal["json", "srt", "vtt"] = "json"


def _finished(request: Request) -> Generation:
    generation = services(request).library.generations.get(request.path_params["id"])
    if not generation.audio_path:
        raise NotFound(f"The generation has no audio: its status is {generation.status}")
    return generation


async def get_audio(request: Request, query: AudioQuery) -> Response:
    app, generation = services(request), await to_thread(_finished, request)
    path = wav = app.library.folder / generation.audio_path
    if query.format != "wav":
        # A conversion is kept, since a player asks for one file many times, a range at a time.
        path = app.library.generations.file(generation.id, query.format)
        if not path.is_file():
            await app.run_heavy(lambda: _convert(wav, path))
    return audio_file(path, f"generation_{generation.id}.{query.format}")


def _convert(wav: Path, path: Path) -> None:
    from voicebox.audio.encode import transcode  # FFmpeg is too slow to load at start-up.

    if path.is_file():  # An earlier request has made it meanwhile.
        return
    with suppress(FileNotFoundError), atomic_file(path) as file:
        transcode(wav, FORMATS[path.suffix[1:]], file)
    if not wav.is_file():  # Deleted meanwhile.
        path.unlink(missing_ok=True)


def get_timings(request: Request, query: TimingsQuery) -> Response:
    kind, generation = query.format, _finished(request)
    timings = read_timings(services(request).library.generations.file(generation.id, TIMINGS))
    name = f"generation_{generation.id}.{kind}"
    try:
        if kind == "json":
            return Json({"timings": [timing.public() for timing in timings]})
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response("".join(subtitles(timings, kind)), 200, headers, MEDIA_TYPES[kind])
    except FileNotFoundError:
        raise NotFound("The generation was stored without timings; generate it again") from None


ROUTES = (
    Operation("GET /audio/{id}", get_audio, "A generation's audio", AUDIO_TYPES),
    Operation("GET /audio/{id}/timings", get_timings, "Its words' timings", TIMINGS_TYPES),
)
