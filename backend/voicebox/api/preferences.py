from typing import Any

from pydantic import BaseModel, model_validator
from starlette.requests import Request

from voicebox.api.operations import Operation
from voicebox.api.responses import Json
from voicebox.api.services import services
from voicebox.errors import unknown_as_invalid
from voicebox.library.preferences import CaptureSettings, GenerationSettings
from voicebox.models.whisper import whisper_language

CLEARABLE = "default_playback_voice_id"


class Changes(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: v for name, v in given.items() if v is not None or name == CLEARABLE}


class CaptureChanges(CaptureSettings, Changes):
    """What is left out or null stays as it is, but null clears the voice."""


class GenerationChanges(GenerationSettings, Changes):
    """What is left out or null stays as it is."""


def get_for_captures(request: Request) -> Json[CaptureSettings]:
    return Json(services(request).library.preferences.get(CaptureSettings))


def set_for_captures(request: Request, body: CaptureChanges) -> Json[CaptureSettings]:
    library = services(request).library
    whisper_language(body.language)
    with library.database.transaction():
        with unknown_as_invalid():
            if body.default_playback_voice_id:
                library.profiles.get(body.default_playback_voice_id)
        library.preferences.set(body.model_dump(exclude_unset=True))
    return get_for_captures(request)


def get_for_generation(request: Request) -> Json[GenerationSettings]:
    return Json(services(request).library.preferences.get(GenerationSettings))


def set_for_generation(request: Request, body: GenerationChanges) -> Json[GenerationSettings]:
    services(request).library.preferences.set(body.model_dump(exclude_unset=True))
    return get_for_generation(request)


ROUTES = (
    Operation("GET /settings/captures", get_for_captures, "The settings for dictation"),
    Operation("PUT /settings/captures", set_for_captures, "Change some of them"),
    Operation("GET /settings/generation", get_for_generation, "The desktop app's for speech"),
    Operation("PUT /settings/generation", set_for_generation, "Change some of them"),
)
