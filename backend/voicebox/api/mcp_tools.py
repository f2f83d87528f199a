"""What agents can do. A tool's docstring is what they read about it."""

import base64
import ipaddress
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import BaseModel, Field
from starlette.requests import Request

from voicebox import MB
from voicebox.api.captures import capture_page
from voicebox.api.services import services
from voicebox.api.speak import SpeakIn, speak_for
from voicebox.api.transcribe import decoded
from voicebox.errors import InvalidInput, TooLarge
from voicebox.files import nameless_file
from voicebox.hearing import Listening
from voicebox.models.whisper import named_whisper, whisper_language

MAX_AUDIO_BYTES = 200 * MB
# A proxy on this machine, or a page in its browser, calls from loopback for someone else.
SECOND_HAND = ("forwarded", "x-forwarded-for", "x-real-ip", "via", "origin")


class TranscribeIn(BaseModel):
    audio_base64: str | None = None
    audio_path: str | None = Field(None, description="Absolute; only from the server's machine")
    language: str | None = None
    model: str | None = Field(None, description="base, small, medium, large or turbo")


class PageIn(BaseModel):
    limit: int = 20
    offset: int = 0


class Nothing(BaseModel):
    pass


async def speak(request: Request, arguments: SpeakIn) -> dict[str, Any]:
    """Say a text aloud on the user's computer. It returns at once, while the speech is made."""
    generation = await speak_for(request, arguments, "mcp")
    return {
        "generation_id": generation.id,
        "status": generation.status,
        "profile": generation.profile_name,
        "source": generation.source,
        "poll_url": f"/generate/{generation.id}/status",
    }


async def transcribe(request: Request, arguments: TranscribeIn) -> dict[str, Any]:
    """Write down the words of a recording. Give either audio_base64 or audio_path."""
    app, listening = services(request), Listening(whisper_language(arguments.language or ""))
    model = app.transcriber.at_hand() or app.transcriber.usual
    model = named_whisper(arguments.model) if arguments.model else model
    with await to_thread(_audio, request, arguments) as audio:
        if not app.pipeline.store.is_downloaded(model):
            raise InvalidInput(
                f"{model.display_name} is not downloaded; download {model.name} first"
            )
        with await decoded(app, audio) as pcm:
            heard = await app.transcriber.hear_all(pcm, model, listening)
    language = arguments.language
    return {"text": heard.text, "duration": heard.until, "language": language, "model": model.size}


async def list_captures(request: Request, arguments: PageIn) -> dict[str, Any]:
    """The user's dictations and recordings with their transcripts, newest first."""
    page = await to_thread(capture_page, services(request), arguments.limit, arguments.offset)
    return dict(zip(("captures", "total"), page, strict=True))


async def list_profiles(request: Request, arguments: Nothing) -> dict[str, Any]:
    """The voices that can speak."""
    fields = ("id", "name", "voice_type", "language")
    return {
        "profiles": [
            {name: getattr(profile, name) for name in fields}
            | {"has_personality": bool((profile.personality or "").strip())}
            for profile in await to_thread(services(request).library.profiles.all)
        ]
    }


def _audio(request: Request, arguments: TranscribeIn) -> BinaryIO:
    if (arguments.audio_base64 is None) == (arguments.audio_path is None):
        raise InvalidInput("Give exactly one of audio_base64 and audio_path")
    if arguments.audio_path is not None:
        return _local_file(request, Path(arguments.audio_path))
    try:
        content = base64.b64decode("".join((arguments.audio_base64 or "").split()), validate=True)
    except ValueError as error:
        raise InvalidInput(f"audio_base64 is not base64: {error}") from error
    file = nameless_file()
    file.write(content)
    return file


def _local_file(request: Request, path: Path) -> BinaryIO:
    is_local = ipaddress.ip_address(request.scope["client"][0]).is_loopback
    if not is_local or any(header in request.headers for header in SECOND_HAND):
        raise InvalidInput(
            "audio_path is only for programs on the server's machine; send audio_base64"
        )
    if not (path.is_absolute() and path.is_file()):
        raise InvalidInput("audio_path must be the absolute path of a file")
    if path.stat().st_size > MAX_AUDIO_BYTES:
        raise TooLarge(f"The file is too large: the limit is {MAX_AUDIO_BYTES // MB} MB")
    return path.open("rb")


TOOLS: dict[str, tuple[Callable[[Request, Any], Awaitable[dict[str, Any]]], type[BaseModel]]] = {
    "voicebox_speak": (speak, SpeakIn),
    "voicebox_transcribe": (transcribe, TranscribeIn),
    "voicebox_list_captures": (list_captures, PageIn),
    "voicebox_list_profiles": (list_profiles, Nothing),
}
