from asyncio import to_thread
from dataclasses import dataclass
from typing import BinaryIO

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response

from voicebox.api.files import Body, made_file, plain_name
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.api.story_items import ItemOut, items_out
from voicebox.exchange.story_audio import mix
from voicebox.library.database import MAX_NAME_CHARS
from voicebox.library.stories import Story


class StoryIn(BaseModel):
    name: str = Field(min_length=1, max_length=MAX_NAME_CHARS)
    description: str | None = Field(None, max_length=500)


@dataclass(frozen=True)
class StoryDetail(Story):
    items: list[ItemOut]


def list_stories(request: Request) -> Json[list[Story]]:
    return Json(services(request).library.stories.all())


def create_story(request: Request, body: StoryIn) -> Json[Story]:
    return Json(services(request).library.stories.create(body.name, body.description))


def get_story(request: Request) -> Json[StoryDetail]:
    library = services(request).library
    story = library.stories.get(request.path_params["id"])
    return Json(
        StoryDetail(**vars(story), items=items_out(request, library.story_items.of(story.id)))
    )


def update_story(request: Request, body: StoryIn) -> Json[Story]:
    stories = services(request).library.stories
    return Json(stories.update(request.path_params["id"], body.name, body.description))


def delete_story(request: Request) -> Json[Message]:
    services(request).library.stories.delete(request.path_params["id"])
    return message("Story deleted")


async def export_story(request: Request) -> Response:
    app = services(request)
    story = await to_thread(app.library.stories.get, request.path_params["id"])

    def make(scratch: BinaryIO) -> Body:
        timeline = mix(app.library.story_items.of(story.id), app.library.folder, scratch)
        return timeline.wav_bytes, timeline.wav()

    return await made_file(app, make, "audio/wav", f"{plain_name(story.name, 'story')}.wav")


ROUTES = (
    Operation("GET /stories", list_stories, "The stories, the last edited first"),
    Operation("POST /stories", create_story, "Create a story"),
    Operation("GET /stories/{id}", get_story, "A story with its clips"),
    Operation("PUT /stories/{id}", update_story, "Rename a story"),
    Operation("DELETE /stories/{id}", delete_story, "Delete a story; its generations stay"),
    Operation("GET /stories/{id}/export-audio", export_story, "Its mixdown", ["audio/wav"]),
)
