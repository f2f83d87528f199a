from dataclasses import asdict
from typing import Any

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voicebox.api.inputs import read_query
from voicebox.api.responses import message
from voicebox.api.services import services
from voicebox.library.generations import Generation

PUBLIC_SETTINGS = ("language", "seed", "instruct", "engine", "model_size")


class HistoryQuery(BaseModel):
    profile_id: str | None = None
    search: str | None = None
    limit: int = Field(50, ge=1, le=100)
    offset: int = Field(0, ge=0, lt=2**63)


def generation_out(generation: Generation, without: str) -> dict[str, Any]:
    """A history item lacks `source`; a generation lacks `profile_name`."""
    out = asdict(generation)
    del out[without], out["settings"]
    settings = {name: generation.settings[name] for name in PUBLIC_SETTINGS}
    return {**out, **settings, "versions": None, "active_version_id": None}


def list_history(request: Request) -> Response:
    query = read_query(request, HistoryQuery)
    page, total = services(request).library.generations.page(**query.model_dump())
    items = [generation_out(generation, without="source") for generation in page]
    return JSONResponse({"items": items, "total": total})


def get_stats(request: Request) -> Response:
    totals = services(request).library.generations.totals_by_profile()
    return JSONResponse(
        {
            "total_generations": sum(count for _, count, _ in totals),
            "total_duration_seconds": sum(seconds for _, _, seconds in totals),
            "generations_by_profile": {profile_id: count for profile_id, count, _ in totals},
        }
    )


def get_item(request: Request) -> Response:
    generation = services(request).library.generations.get(request.path_params["id"])
    return JSONResponse(generation_out(generation, without="source"))


async def delete_item(request: Request) -> Response:
    await services(request).jobs.delete(request.path_params["id"])
    return message("Generation deleted")


def delete_failed(request: Request) -> Response:
    return JSONResponse({"deleted": services(request).library.generations.delete_failed()})


def toggle_favorite(request: Request) -> Response:
    generations = services(request).library.generations
    return JSONResponse({"is_favorited": generations.toggle_favorite(request.path_params["id"])})


ROUTES = (
    Route("/history", list_history),
    Route("/history/stats", get_stats),
    Route("/history/failed", delete_failed, methods=["DELETE"]),
    Route("/history/{id}", get_item),
    Route("/history/{id}", delete_item, methods=["DELETE"]),
    Route("/history/{id}/favorite", toggle_favorite, methods=["POST"]),
)
