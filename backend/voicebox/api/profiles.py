from asyncio import to_thread
from dataclasses import asdict, replace
from typing import Any, Literal

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voicebox.api.inputs import read_json
from voicebox.api.responses import message
from voicebox.api.services import services
from voicebox.library.profiles import Profile, ProfileDraft
from voicebox.models.catalogue import ENGINES
from voicebox.models.entries import Language
from voicebox.models.presets import list_presets
from voicebox.speech.voices import settle_profile

PRESET_FIELDS = ("voice_id", "name", "gender", "language")


class ProfileIn(BaseModel):
    name: str = Field(min_length=1, max_length=100)
    description: str | None = Field(None, max_length=500)
    language: Language | None = None
    voice_type: Literal["cloned", "preset", "designed"] | None = None
    preset_engine: str | None = Field(None, max_length=50)
    preset_voice_id: str | None = Field(None, max_length=100)
    design_prompt: str | None = Field(None, max_length=2000)
    default_engine: str | None = Field(None, max_length=50)
    personality: str | None = Field(None, max_length=2000)


def profile_out(profile: Profile) -> dict[str, Any]:
    return {**asdict(profile), "avatar_path": None, "effects_chain": None}


async def create_profile(request: Request) -> Response:
    body, app = await read_json(request, ProfileIn), services(request)
    defaults = {"language": body.language or "", "voice_type": body.voice_type or "cloned"}
    draft = await settle_profile(
        app.pipeline.downloads, ProfileDraft(**body.model_dump() | defaults)
    )
    return JSONResponse(profile_out(await to_thread(app.library.profiles.create, draft)))


def list_profiles(request: Request) -> Response:
    return JSONResponse([profile_out(p) for p in services(request).library.profiles.all()])


def get_profile(request: Request) -> Response:
    profile = services(request).library.profiles.get(request.path_params["id"])
    return JSONResponse(profile_out(profile))


async def update_profile(request: Request) -> Response:
    body, app = await read_json(request, ProfileIn), services(request)
    stored = await to_thread(app.library.profiles.get, request.path_params["id"])
    edited = replace(
        stored,
        name=body.name,
        description=body.description,
        language=body.language or "",
        personality=body.personality,
        default_engine=stored.default_engine
        if body.default_engine is None
        else body.default_engine,
    )
    draft = await settle_profile(app.pipeline.downloads, edited)
    return JSONResponse(profile_out(await to_thread(app.library.profiles.update, stored.id, draft)))


async def delete_profile(request: Request) -> Response:
    app, profile_id = services(request), request.path_params["id"]
    await app.jobs.cancel_for_profile(profile_id)
    await to_thread(app.library.profiles.delete, profile_id)
    return message("Profile deleted")


async def get_presets(request: Request) -> Response:
    name, downloads = request.path_params["engine"], services(request).pipeline.downloads
    engine = next((engine for engine in ENGINES if engine.name == name), None)
    presets = await list_presets(downloads, engine) if engine else ()
    voices = [{field: getattr(preset, field) for field in PRESET_FIELDS} for preset in presets]
    return JSONResponse({"engine": name, "voices": voices})


ROUTES = (
    Route("/profiles", create_profile, methods=["POST"]),
    Route("/profiles", list_profiles),
    Route("/profiles/presets/{engine}", get_presets),
    Route("/profiles/{id}", get_profile),
    Route("/profiles/{id}", update_profile, methods=["PUT"]),
    Route("/profiles/{id}", delete_profile, methods=["DELETE"]),
)
