from asyncio import to_thread
from dataclasses import replace

from pydantic import BaseModel
from starlette.requests import Request
from typing_extensions import TypedDict

from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.chains import Chain
from voicebox.library.profiles import Profile, ProfileDraft
from voicebox.models.catalogue import ENGINES
from voicebox.models.presets import list_presets
from voicebox.speech.profile_fields import ProfileIn
from voicebox.speech.voices import settle_profile


class EffectsIn(BaseModel):
    effects_chain: Chain | None = None


class PresetOut(TypedDict):
    voice_id: str
    name: str
    gender: str | None
    language: str


class PresetList(TypedDict):
    engine: str
    voices: list[PresetOut]


async def create_profile(request: Request, body: ProfileIn) -> Json[Profile]:
    app = services(request)
    draft = await settle_profile(app.pipeline.downloads, ProfileDraft(**body.drafted()))
    return Json(await to_thread(app.library.profiles.create, draft))


def list_profiles(request: Request) -> Json[list[Profile]]:
    return Json(services(request).library.profiles.all())


def get_profile(request: Request) -> Json[Profile]:
    profile = services(request).library.profiles.get(request.path_params["id"])
    return Json(profile)


async def update_profile(request: Request, body: ProfileIn) -> Json[Profile]:
    app = services(request)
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
    return Json(await to_thread(app.library.profiles.update, stored.id, draft))


def set_effects(request: Request, body: EffectsIn) -> Json[Profile]:
    profiles = services(request).library.profiles
    return Json(profiles.set_effects(request.path_params["id"], body.effects_chain))


async def delete_profile(request: Request) -> Json[Message]:
    app, profile_id = services(request), request.path_params["id"]
    await app.jobs.cancel_for_profile(profile_id)
    await to_thread(app.library.profiles.delete, profile_id)
    return message("Profile deleted")


async def get_presets(request: Request) -> Json[PresetList]:
    name, downloads = request.path_params["engine"], services(request).pipeline.downloads
    engine = next((engine for engine in ENGINES if engine.name == name), None)
    presets = await list_presets(downloads, engine) if engine else ()
    voices = [
        PresetOut(voice_id=p.voice_id, name=p.name, gender=p.gender, language=p.language)
        for p in presets
    ]
    return Json({"engine": name, "voices": voices})


ROUTES = (
    Operation("POST /profiles", create_profile, "Create a voice profile"),
    Operation("GET /profiles", list_profiles, "The profiles, newest first"),
    Operation("GET /profiles/presets/{engine}", get_presets, "An engine's preset voices"),
    Operation("GET /profiles/{id}", get_profile, "One profile"),
    Operation("PUT /profiles/{id}", update_profile, "Edit a profile"),
    Operation("PUT /profiles/{id}/effects", set_effects, "Set the effects that it speaks with"),
    Operation("DELETE /profiles/{id}", delete_profile, "Delete a profile and its samples"),
)
