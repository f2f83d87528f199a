from starlette.requests import Request
from starlette.responses import Response

from voicebox import MB
from voicebox.api.files import IMAGE_TYPES, stored_file
from voicebox.api.inputs import Upload
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.errors import InvalidInput, NotFound, unknown_as_invalid
from voicebox.exchange.avatars import MAX_AVATAR_BYTES, fitted_avatar
from voicebox.library.profiles import Profile


class AvatarIn(Upload):
    max_file_bytes = 50 * MB


async def set_avatar(request: Request, form: AvatarIn) -> Json[Profile]:
    if (form.file.size or 0) > MAX_AVATAR_BYTES:
        raise InvalidInput(f"The picture is too large: the limit is {MAX_AVATAR_BYTES // MB} MB")
    app, profile_id = services(request), request.path_params["id"]

    def store() -> Profile:
        return app.library.profiles.set_avatar(profile_id, *fitted_avatar(form.file.file.read()))

    with unknown_as_invalid():
        return Json(await app.run_heavy(store))


def get_avatar(request: Request) -> Response:
    library = services(request).library
    if not (path := library.profiles.get(request.path_params["id"]).avatar_path):
        raise NotFound("Avatar not found")
    return stored_file(library.folder / path)


def delete_avatar(request: Request) -> Json[Message]:
    services(request).library.profiles.delete_avatar(request.path_params["id"])
    return message("Avatar deleted")


ROUTES = (
    Operation("POST /profiles/{id}/avatar", set_avatar, "Give a profile a picture"),
    Operation("GET /profiles/{id}/avatar", get_avatar, "Its picture", [*IMAGE_TYPES.values()]),
    Operation("DELETE /profiles/{id}/avatar", delete_avatar, "Delete its picture"),
)
