from pydantic import BaseModel, Field
from starlette.requests import Request
from typing_extensions import TypedDict

from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Removed
from voicebox.api.services import services
from voicebox.chains import KINDS, Chain, EffectKind
from voicebox.library.database import MAX_NAME_CHARS
from voicebox.library.effect_presets import EffectPreset


class PresetIn(BaseModel):
    name: str = Field(min_length=1, max_length=MAX_NAME_CHARS)
    description: str | None = Field(None, max_length=500)
    effects_chain: Chain


class PresetChanges(BaseModel):
    name: str | None = Field(None, min_length=1, max_length=MAX_NAME_CHARS)
    description: str | None = Field(None, max_length=500)
    effects_chain: Chain | None = None


class Available(TypedDict):
    effects: list[EffectKind]


async def list_kinds(request: Request) -> Json[Available]:
    return Json({"effects": list(KINDS)})


def list_presets(request: Request) -> Json[list[EffectPreset]]:
    return Json(services(request).library.effect_presets.all())


def get_preset(request: Request) -> Json[EffectPreset]:
    return Json(services(request).library.effect_presets.get(request.path_params["id"]))


def create_preset(request: Request, body: PresetIn) -> Json[EffectPreset]:
    presets = services(request).library.effect_presets
    return Json(presets.create(body.name, body.description, body.effects_chain))


def update_preset(request: Request, body: PresetChanges) -> Json[EffectPreset]:
    presets, preset_id = services(request).library.effect_presets, request.path_params["id"]
    return Json(presets.update(preset_id, body.name, body.description, body.effects_chain))


def delete_preset(request: Request) -> Json[Removed]:
    services(request).library.effect_presets.delete(request.path_params["id"])
    return Json({"status": "deleted"})


ROUTES = (
    Operation("GET /effects/available", list_kinds, "The effects and their parameters"),
    Operation("GET /effects/presets", list_presets, "The presets, built-in ones first"),
    Operation("POST /effects/presets", create_preset, "Save a chain as a preset"),
    Operation("GET /effects/presets/{id}", get_preset, "One preset"),
    Operation("PUT /effects/presets/{id}", update_preset, "Edit a preset"),
    Operation("DELETE /effects/presets/{id}", delete_preset, "Delete a preset"),
)
