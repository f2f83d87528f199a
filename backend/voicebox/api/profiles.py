from asyncio import to_thread
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, Field
from starlette.requests import Request
from typing_extensions import TypedDict

from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.library.profiles import MAX_NAME_CHARS, Profile, ProfileDraft
from voicebox.models.catalogue import ENGINES
from voicebox.models.entries import Language
from voicebox.models.presets import list_presets
from voicebox.speech.voices import settle_profile


class ProfileIn(BaseModel):
    name: str = Field(min_length=1, max_length=MAX_NAME_CHARS)
    description: str | None = Field(None, max_length=500)
    language: Language | None = None
    voice_type: Literal["cloned", "preset", "designed"] | None = None
    preset_engine: str | None = Field(None, max_length=50)
    preset_voice_id: str | None = Field(None, max_length=100)
    design_prompt: str | None = Field(None, max_length=2000)
    default_engine: str | None = Field(None, max_length=50)
    personality: str | None = Field(None, max_length=2000)


@dataclass(frozen=True, kw_only=True)
class ProfileOut(Profile):
    avatar_path: str | None = None
    effects_chain: list[dict[str, Any]] | None = None


class PresetOut(TypedDict):
    voice_id: str
    name: str
    gender: str | None
    language: str


class PresetList(TypedDict):
    engine: str
    voices: list[PresetOut]


def profile_out(profile: Profile) -> ProfileOut:
    return ProfileOut(**vars(profile))


async def create_profile(request: Request, body: ProfileIn) -> Json[ProfileOut]:
    app = services(request)
    defaults = {"language": body.language or "", "voice_type": body.voice_type or "cloned"}
    draft = await settle_profile(
        app.pipeline.downloads, ProfileDraft(**body.model_dump() | defaults)
    )
    return Json(profile_out(await to_thread(app.library.profiles.create, draft)))


def list_profiles(request: Request) -> Json[list[ProfileOut]]:
    return Json([profile_out(p) for p in services(request).library.profiles.all()])


def get_profile(request: Request) -> Json[ProfileOut]:
    profile = services(request).library.profiles.get(request.path_params["id"])
    return Json(profile_out(profile))


async def update_profile(request: Request, body: ProfileIn) -> Json[ProfileOut]:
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
    return Json(profile_out(await to_thread(app.library.profiles.update, stored.id, draft)))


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
    Operation("DELETE /profiles/{id}", delete_profile, "Delete a profile and its samples"),
)
