from pydantic import BaseModel, Field
from starlette.requests import Request

from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.library.channels import Channel
from voicebox.library.database import MAX_NAME_CHARS


class ChannelIn(BaseModel):
    name: str = Field(min_length=1, max_length=MAX_NAME_CHARS)
    device_ids: list[str] = []


class ChannelChanges(BaseModel):
    name: str | None = Field(None, min_length=1, max_length=MAX_NAME_CHARS)
    device_ids: list[str] | None = None


class ChannelVoices(BaseModel):
    profile_ids: list[str]


class VoiceChannels(BaseModel):
    channel_ids: list[str]


def list_channels(request: Request) -> Json[list[Channel]]:
    return Json(services(request).library.channels.all())


def create_channel(request: Request, body: ChannelIn) -> Json[Channel]:
    return Json(services(request).library.channels.create(body.name, body.device_ids))


def get_channel(request: Request) -> Json[Channel]:
    return Json(services(request).library.channels.get(request.path_params["id"]))


def update_channel(request: Request, body: ChannelChanges) -> Json[Channel]:
    channels = services(request).library.channels
    return Json(channels.update(request.path_params["id"], body.name, body.device_ids))


def delete_channel(request: Request) -> Json[Message]:
    services(request).library.channels.delete(request.path_params["id"])
    return message("Channel deleted")


def get_voices(request: Request) -> Json[ChannelVoices]:
    ids = services(request).library.channels.voices_of(request.path_params["id"])
    return Json(ChannelVoices(profile_ids=ids))


def set_voices(request: Request, body: ChannelVoices) -> Json[Message]:
    services(request).library.channels.set_voices(request.path_params["id"], body.profile_ids)
    return message("Voices updated")


def get_channels(request: Request) -> Json[VoiceChannels]:
    ids = services(request).library.channels.of_voice(request.path_params["id"])
    return Json(VoiceChannels(channel_ids=ids))


def set_channels(request: Request, body: VoiceChannels) -> Json[Message]:
    services(request).library.channels.set_for_voice(request.path_params["id"], body.channel_ids)
    return message("Channels updated")


ROUTES = (
    Operation("GET /channels", list_channels, "The groups of output devices"),
    Operation("POST /channels", create_channel, "Create a channel"),
    Operation("GET /channels/{id}", get_channel, "One channel"),
    Operation("PUT /channels/{id}", update_channel, "Edit a channel"),
    Operation("DELETE /channels/{id}", delete_channel, "Delete a channel"),
    Operation("GET /channels/{id}/voices", get_voices, "The profiles that play on it"),
    Operation("PUT /channels/{id}/voices", set_voices, "Replace the profiles that play on it"),
    Operation("GET /profiles/{id}/channels", get_channels, "The channels that a profile plays on"),
    Operation("PUT /profiles/{id}/channels", set_channels, "Replace a profile's channels"),
)
