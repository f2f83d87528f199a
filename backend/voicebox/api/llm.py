from asyncio import to_thread
from typing import Annotated

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from voicebox.api.live import while_connected
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message
from voicebox.api.services import services
from voicebox.chatting import Chat
from voicebox.errors import InvalidInput
from voicebox.library.preferences import LlmSize
from voicebox.models.llms import DEFAULT_LLM, LLMS
from voicebox.speech.character import compose

Said = Annotated[str, Field(max_length=50_000)]


class ChatIn(BaseModel):
    prompt: Said = Field(min_length=1)
    system: str | None = Field(None, max_length=4000)
    model_size: LlmSize | None = None
    max_tokens: int = Field(512, ge=1, le=4096)
    temperature: float = Field(0.7, ge=0, le=2)
    examples: list[list[Said]] | None = Field(None, max_length=8)


class Written(TypedDict):
    text: str
    model_size: str | None


class Pending(Message):
    model_name: str
    downloading: bool


async def generate_text(request: Request, body: ChatIn) -> Json[Written] | Response:
    app, model = services(request), LLMS[body.model_size] if body.model_size else DEFAULT_LLM
    if any(len(pair) != 2 for pair in body.examples or ()):
        raise InvalidInput("Each example must be a pair: what the user said, and the answer")
    if not app.pipeline.store.is_downloaded(model):
        app.pipeline.downloads.request(model)
        text = f"{model.display_name} is being downloaded; try again when it is here"
        return Json(Pending(message=text, model_name=model.name, downloading=True), 202)
    chat = Chat(body.prompt, body.system, body.examples or [], body.max_tokens, body.temperature)
    reply = await while_connected(request, app.writer.ask(model, chat))
    return Json({"text": reply.text, "model_size": model.size})


async def compose_line(request: Request) -> Json[Written]:
    app = services(request)
    profile = await to_thread(app.library.profiles.get, request.path_params["id"])
    if not (personality := (profile.personality or "").strip()):
        raise InvalidInput(f"The profile {profile.name!r} has no personality to write in")
    text = await while_connected(request, compose(app.writer, personality))
    return Json({"text": text, "model_size": app.writer.usual.size})


ROUTES = (
    Operation("POST /llm/generate", generate_text, "Ask a language model", accepted=Pending),
    Operation("POST /profiles/{id}/compose", compose_line, "A line in a profile's character"),
)
