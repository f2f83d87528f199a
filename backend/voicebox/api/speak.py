"""Speech that an agent asks for and the desktop app plays."""

import json
from asyncio import to_thread
from collections.abc import AsyncIterator

from pydantic import BaseModel, Field
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.requests import Request
from starlette.responses import Response

from voicebox.api.bindings import caller_binding
from voicebox.api.generate import queue
from voicebox.api.history import GenerationOut, generation_out
from voicebox.api.operations import Operation
from voicebox.api.responses import EVENTS, Json
from voicebox.api.services import services
from voicebox.errors import InvalidInput, NotFound
from voicebox.library.bindings import Binding
from voicebox.library.generations import Generation
from voicebox.library.library import Library
from voicebox.library.preferences import CaptureSettings
from voicebox.library.profiles import Profile
from voicebox.models.entries import Language
from voicebox.speech.named_voices import saved_profile
from voicebox.speech.plan import MAX_TEXT_CHARS, SpeechRequest

PING_SECONDS = 15


class SpeakIn(BaseModel):
    text: str = Field(min_length=1, max_length=MAX_TEXT_CHARS)
    profile: str | None = Field(None, description="A voice's name or id; by default the bound one")
    engine: str | None = Field(None, description="By default the voice's own")
    personality: bool | None = Field(None, description="First reword it in the voice's character")
    language: Language | None = None


async def speak_for(request: Request, body: SpeakIn, source: str) -> Generation:
    """Each choice is the request's, then the caller's binding's, then the default."""
    app, binding = services(request), await to_thread(caller_binding, request)
    profile = await to_thread(_profile, app.library, body.profile, binding)
    # A preset has one engine, so the binding's can only be meant for other voices.
    bound_engine = binding.default_engine if binding and not profile.preset_engine else None
    choices = {"text": body.text, "engine": body.engine or bound_engine, "language": body.language}
    in_character = body.personality
    if in_character is None:
        in_character = bool(binding and binding.default_personality)
    generation, _ = await queue(
        app, profile, SpeechRequest.model_validate(choices), in_character, source
    )
    app.jobs.announcements.send(
        "speak-start",
        generation_id=generation.id,
        profile_name=profile.name,
        source=source,
        client_id=binding.client_id if binding else None,
    )
    return generation


def _profile(library: Library, name: str | None, binding: Binding | None) -> Profile:
    if name:
        if profile := saved_profile(library, name):
            return profile
        raise NotFound(f"Voice profile {name[:100]!r} not found")
    usual = library.preferences.get(CaptureSettings).default_playback_voice_id
    if profile_id := (binding and binding.profile_id) or usual:
        return library.profiles.get(profile_id)
    raise InvalidInput(
        "No voice is named, bound to this client or set as the default; name a profile"
    )


async def speak(request: Request, body: SpeakIn) -> Json[GenerationOut]:
    return Json(generation_out(await speak_for(request, body, "rest"), GenerationOut))


async def follow_speech(request: Request) -> Response:
    def frame(event: str, fields: object) -> ServerSentEvent:
        return ServerSentEvent(json.dumps(fields), event=event, sep="\n")

    async def frames() -> AsyncIterator[ServerSentEvent]:
        with services(request).jobs.announcements.listening() as announcements:
            yield frame("ready", {})
            while True:
                yield frame(*await announcements.get())

    return EventSourceResponse(
        frames(), ping=PING_SECONDS, ping_message_factory=lambda: frame("ping", {})
    )


ROUTES = (
    Operation("POST /speak", speak, "Have the desktop app say something"),
    Operation("GET /events/speak", follow_speech, "Starts and ends of speech", EVENTS),
)
