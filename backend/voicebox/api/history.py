from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel, Field
from starlette.requests import Request
from typing_extensions import TypedDict

from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.library.generations import Generation, Status
from voicebox.library.library import Library
from voicebox.library.versions import Version

Shape = TypeVar("Shape")


class HistoryQuery(BaseModel):
    profile_id: str | None = None
    search: str | None = Field(None, max_length=1000)
    limit: int = Field(50, ge=1, le=100)
    offset: int = Field(0, ge=0, lt=2**63)


class Spoken(TypedDict):
    id: str
    profile_id: str
    text: str
    language: str
    audio_path: str
    duration: float
    seed: int | None
    instruct: str | None
    engine: str
    model_size: str | None
    status: Status
    error: str | None
    is_favorited: bool
    created_at: str
    versions: list[Version] | None
    active_version_id: str | None


class GenerationOut(Spoken):
    source: str


class HistoryItem(Spoken):
    profile_name: str


class HistoryPage(TypedDict):
    items: list[HistoryItem]
    total: int


class HistoryStats(TypedDict):
    total_generations: int
    total_duration_seconds: float
    generations_by_profile: dict[str, int]


class Deleted(TypedDict):
    deleted: int


class Favorite(TypedDict):
    is_favorited: bool


def generation_out(
    generation: Generation, shape: type[Shape], versions: list[Version] | None = None
) -> Shape:
    known = generation.settings | vars(generation) | {"versions": versions}
    return shape(**{name: known.get(name) for name in shape.__annotations__})


def _items(library: Library, generations: Sequence[Generation]) -> list[HistoryItem]:
    versions = library.versions.of_each(generation.id for generation in generations)
    return [generation_out(each, HistoryItem, versions.get(each.id)) for each in generations]


def list_history(request: Request, query: HistoryQuery) -> Json[HistoryPage]:
    library = services(request).library
    page, total = library.generations.page(**query.model_dump())
    return Json({"items": _items(library, page), "total": total})


def get_stats(request: Request) -> Json[HistoryStats]:
    totals = services(request).library.generations.totals_by_profile()
    return Json(
        {
            "total_generations": sum(count for _, count, _ in totals),
            "total_duration_seconds": sum(seconds for _, _, seconds in totals),
            "generations_by_profile": {profile_id: count for profile_id, count, _ in totals},
        }
    )


def get_item(request: Request) -> Json[HistoryItem]:
    library = services(request).library
    return Json(_items(library, [library.generations.get(request.path_params["id"])])[0])


async def delete_item(request: Request) -> Json[Message]:
    await services(request).jobs.delete(request.path_params["id"])
    return message("Generation deleted")


def delete_failed(request: Request) -> Json[Deleted]:
    return Json({"deleted": services(request).library.generations.delete_failed()})


def toggle_favorite(request: Request) -> Json[Favorite]:
    generations = services(request).library.generations
    return Json({"is_favorited": generations.toggle_favorite(request.path_params["id"])})


ROUTES = (
    Operation("GET /history", list_history, "A page of generations, newest first"),
    Operation("GET /history/stats", get_stats, "Totals over the history"),
    Operation("DELETE /history/failed", delete_failed, "Delete every failed generation"),
    Operation("GET /history/{id}", get_item, "One generation"),
    Operation("DELETE /history/{id}", delete_item, "Delete a generation and its audio"),
    Operation("POST /history/{id}/favorite", toggle_favorite, "Toggle the favourite mark"),
)
