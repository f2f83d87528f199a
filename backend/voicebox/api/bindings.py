from pydantic import BaseModel, Field
from starlette.requests import Request
from typing_extensions import TypedDict

from voicebox.api.operations import Operation
from voicebox.api.responses import Json
from voicebox.api.services import services
from voicebox.library.bindings import MAX_CLIENT_ID_CHARS, Binding
from voicebox.models.catalogue import find_engine

CLIENT_HEADER = "X-Voicebox-Client-Id"


class BindingIn(BaseModel):
    client_id: str = Field(min_length=1, max_length=MAX_CLIENT_ID_CHARS)
    label: str | None = Field(None, max_length=128)
    profile_id: str | None = Field(None, min_length=1)
    default_engine: str | None = None
    default_personality: bool = False


class BindingList(TypedDict):
    items: list[Binding]


class Unbound(TypedDict):
    deleted: str


def caller_binding(request: Request) -> Binding | None:
    """It notes that the caller was seen, and makes its binding if it has none."""
    # Starlette reads a header's bytes as Latin-1, and clients send UTF-8.
    client_id = request.headers.get(CLIENT_HEADER, "").encode("latin-1").decode(errors="replace")
    return services(request).library.bindings.note_seen(client_id) if client_id else None


def list_bindings(request: Request) -> Json[BindingList]:
    return Json({"items": services(request).library.bindings.all()})


def put_binding(request: Request, body: BindingIn) -> Json[Binding]:
    if body.default_engine is not None:
        find_engine(body.default_engine)
    return Json(services(request).library.bindings.put(**body.model_dump()))


def delete_binding(request: Request) -> Json[Unbound]:
    services(request).library.bindings.delete(client_id := request.path_params["client_id"])
    return Json({"deleted": client_id})


ROUTES = (
    Operation("GET /mcp/bindings", list_bindings, "The agents, and the voice of each"),
    Operation("PUT /mcp/bindings", put_binding, "Create or replace an agent's binding"),
    Operation("DELETE /mcp/bindings/{client_id:path}", delete_binding, "Delete a binding"),
)
