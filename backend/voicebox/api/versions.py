from asyncio import to_thread
from functools import partial

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response

from voicebox.api.files import made_file
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Removed
from voicebox.api.services import services
from voicebox.chains import Chain
from voicebox.errors import InvalidInput
from voicebox.library.versions import Version
from voicebox.speech.effects import render


class ApplyIn(BaseModel):
    effects_chain: Chain
    source_version_id: str | None = None
    label: str | None = Field(None, max_length=100)
    set_as_default: bool = True


def _versions(request: Request) -> list[Version]:
    library = services(request).library
    return library.versions.of(library.generations.get(request.path_params["id"]).id)


def _source(request: Request, version_id: str | None) -> Version:
    """By default the oldest without effects."""
    if not (versions := _versions(request)):
        raise InvalidInput("The generation is not completed")
    if version_id:
        return services(request).library.versions.get(version_id, request.path_params["id"])
    return min(versions, key=lambda version: bool(version.effects_chain))


def list_versions(request: Request) -> Json[list[Version]]:
    return Json(_versions(request))


async def apply_effects(request: Request, body: ApplyIn) -> Json[Version]:
    app, source = services(request), await to_thread(_source, request, body.source_version_id)
    write = partial(render, app.library.folder / source.audio_path, body.effects_chain)
    choices = body.effects_chain, body.label, body.set_as_default
    return Json(await app.run_heavy(lambda: app.library.versions.derive(source, *choices, write)))


async def preview_effects(request: Request, body: ApplyIn) -> Response:
    app, source = services(request), await to_thread(_source, request, body.source_version_id)
    write = partial(render, app.library.folder / source.audio_path, body.effects_chain)
    return await made_file(app, write, "audio/wav", None)


def set_default(request: Request) -> Json[Version]:
    ids = request.path_params
    return Json(services(request).library.versions.set_default(ids["id"], ids["version_id"]))


def delete_version(request: Request) -> Json[Removed]:
    ids = request.path_params
    services(request).library.versions.delete(ids["id"], ids["version_id"])
    return Json({"status": "deleted"})


VERSIONS = "/generations/{id}/versions"
ROUTES = (
    Operation(f"GET {VERSIONS}", list_versions, "A generation's versions, oldest first"),
    Operation(f"POST {VERSIONS}/apply-effects", apply_effects, "Add a version with effects"),
    Operation(f"PUT {VERSIONS}/{{version_id}}/set-default", set_default, "Choose the one to play"),
    Operation(f"DELETE {VERSIONS}/{{version_id}}", delete_version, "Delete a version"),
    Operation("POST /effects/preview/{id}", preview_effects, "Hear effects", ["audio/wav"]),
)
