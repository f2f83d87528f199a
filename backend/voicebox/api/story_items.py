from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field
from starlette.requests import Request

from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.library.story_items import MAX_STORY_MS, Item, StoryItems
from voicebox.library.versions import Version

Milliseconds = Annotated[int, Field(ge=0, le=MAX_STORY_MS)]
Track = Annotated[int, Field(ge=-1000, le=1000)]


class ItemIn(BaseModel):
    generation_id: str
    start_time_ms: Milliseconds | None = None
    track: Track | None = 0


class Start(BaseModel):
    generation_id: str
    start_time_ms: Milliseconds


class StartsIn(BaseModel):
    updates: list[Start]


class OrderIn(BaseModel):
    generation_ids: list[str] = Field(min_length=1)


class MoveIn(BaseModel):
    start_time_ms: Milliseconds
    track: Track = 0


class TrimIn(BaseModel):
    trim_start_ms: Milliseconds
    trim_end_ms: Milliseconds


class VolumeIn(BaseModel):
    volume: float = Field(ge=0, le=2)


class PinIn(BaseModel):
    version_id: str | None = Field(None, min_length=1)


class SplitIn(BaseModel):
    split_time_ms: int


@dataclass(frozen=True)
class ItemOut(Item):
    versions: list[Version] | None


def items_out(request: Request, items: Sequence[Item]) -> list[ItemOut]:
    versions = services(request).library.versions.of_each(item.generation_id for item in items)
    return [ItemOut(**vars(item), versions=versions.get(item.generation_id)) for item in items]


def _items(request: Request) -> StoryItems:
    return services(request).library.story_items


def _one(request: Request, item: Item) -> Json[ItemOut]:
    return Json(items_out(request, [item])[0])


def _change(request: Request, body: BaseModel) -> Json[ItemOut]:
    return _one(request, _items(request).change(*request.path_params.values(), **body.model_dump()))


def add(request: Request, body: ItemIn) -> Json[ItemOut]:
    placing = body.generation_id, body.start_time_ms, body.track or 0
    return _one(request, _items(request).add(request.path_params["id"], *placing))


def remove(request: Request) -> Json[Message]:
    _items(request).remove(*request.path_params.values())
    return message("Item removed")


def set_starts(request: Request, body: StartsIn) -> Json[Message]:
    starts = {update.generation_id: update.start_time_ms for update in body.updates}
    _items(request).set_starts(request.path_params["id"], starts)
    return message("Times updated")


def reorder(request: Request, body: OrderIn) -> Json[list[ItemOut]]:
    items = _items(request).reorder(request.path_params["id"], body.generation_ids)
    return Json(items_out(request, items))


def move(request: Request, body: MoveIn) -> Json[ItemOut]:
    return _change(request, body)


def trim(request: Request, body: TrimIn) -> Json[ItemOut]:
    return _change(request, body)


def set_volume(request: Request, body: VolumeIn) -> Json[ItemOut]:
    return _change(request, body)


def pin_version(request: Request, body: PinIn) -> Json[ItemOut]:
    return _change(request, body)


def split(request: Request, body: SplitIn) -> Json[list[ItemOut]]:
    ids = request.path_params
    return Json(
        items_out(request, _items(request).split(ids["id"], ids["item_id"], body.split_time_ms))
    )


def duplicate(request: Request) -> Json[ItemOut]:
    return _one(request, _items(request).duplicate(*request.path_params.values()))


ITEMS = "/stories/{id}/items"
ITEM = f"{ITEMS}/{{item_id}}"
ROUTES = (
    Operation(f"POST {ITEMS}", add, "Put a generation on the timeline"),
    Operation(f"PUT {ITEMS}/times", set_starts, "Set where generations start"),
    Operation(f"PUT {ITEMS}/reorder", reorder, "Lay the clips end to end in this order"),
    Operation(f"DELETE {ITEM}", remove, "Take a clip out"),
    Operation(f"PUT {ITEM}/move", move, "Move a clip"),
    Operation(f"PUT {ITEM}/trim", trim, "Trim a clip"),
    Operation(f"PUT {ITEM}/volume", set_volume, "Set a clip's volume"),
    Operation(f"PUT {ITEM}/version", pin_version, "Pin a version, or follow the default"),
    Operation(f"POST {ITEM}/split", split, "Cut a clip in two"),
    Operation(f"POST {ITEM}/duplicate", duplicate, "Repeat a clip"),
)
