"""The front end's preview, and its pronunciation dictionary."""

from typing import Annotated

from pydantic import BaseModel, StringConstraints
from starlette.requests import Request
from typing_extensions import TypedDict

from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.errors import InvalidInput
from voicebox.library.library import Library
from voicebox.library.pronunciations import Pronunciation, PronunciationDraft
from voicebox.models.catalogue import DEFAULT_ENGINE, find_engine
from voicebox.models.entries import Language
from voicebox.speech.plan import Wording
from voicebox.speech.script import chunks_of
from voicebox.speech.voices import DEFAULT_LANGUAGE
from voicebox.text.sentences import is_speakable
from voicebox.text.tags import check_pauses


class PreviewIn(Wording):
    language: Language | None = None
    engine: str | None = None
    stream: bool = False


class PronunciationIn(BaseModel):
    word: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
    spoken: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    language: Language | None = None
    match_case: bool = False


class Preview(TypedDict):
    spoken: str
    chunks: list[str]


def _preview(library: Library, body: PreviewIn) -> Json[Preview]:
    engine = find_engine(body.engine) if body.engine else DEFAULT_ENGINE
    language = body.language or DEFAULT_LANGUAGE
    check_pauses(body.text)
    dictionary = library.pronunciations.for_language(language)
    chunks = [c.spoken.text for c in chunks_of(body, language, engine, dictionary, body.stream)]
    return Json({"spoken": " ".join(chunks), "chunks": chunks})


async def preview(request: Request, body: PreviewIn) -> Json[Preview]:
    app = services(request)
    return await app.run_heavy(lambda: _preview(app.library, body))


def _draft(body: PronunciationIn) -> PronunciationDraft:
    if not is_speakable(body.spoken):
        raise InvalidInput("`spoken` has nothing to speak: it holds no letter or digit")
    return PronunciationDraft(**body.model_dump())


def list_entries(request: Request) -> Json[list[Pronunciation]]:
    return Json(services(request).library.pronunciations.all())


def add_entry(request: Request, body: PronunciationIn) -> Json[Pronunciation]:
    entries = services(request).library.pronunciations
    return Json(entries.create(_draft(body)))


def get_entry(request: Request) -> Json[Pronunciation]:
    entries = services(request).library.pronunciations
    return Json(entries.get(request.path_params["id"]))


def update_entry(request: Request, body: PronunciationIn) -> Json[Pronunciation]:
    entries = services(request).library.pronunciations
    return Json(entries.update(request.path_params["id"], _draft(body)))


def delete_entry(request: Request) -> Json[Message]:
    services(request).library.pronunciations.delete(request.path_params["id"])
    return message("Pronunciation deleted")


ROUTES = (
    Operation("POST /text/preview", preview, "How a text would be read"),
    Operation("GET /pronunciations", list_entries, "The pronunciation dictionary"),
    Operation("POST /pronunciations", add_entry, "Add a pronunciation"),
    Operation("GET /pronunciations/{id}", get_entry, "One pronunciation"),
    Operation("PUT /pronunciations/{id}", update_entry, "Replace a pronunciation"),
    Operation("DELETE /pronunciations/{id}", delete_entry, "Delete a pronunciation"),
)
