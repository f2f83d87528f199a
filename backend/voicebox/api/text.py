"""The front end's preview, and its pronunciation dictionary."""

from asyncio import to_thread
from dataclasses import asdict
from typing import Annotated

from pydantic import BaseModel, StringConstraints
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voicebox.api.inputs import read_json
from voicebox.api.responses import message
from voicebox.api.services import services
from voicebox.errors import InvalidInput
from voicebox.library.library import Library
from voicebox.library.pronunciations import PronunciationDraft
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


def _preview(library: Library, body: PreviewIn) -> Response:
    engine = find_engine(body.engine) if body.engine else DEFAULT_ENGINE
    language = body.language or DEFAULT_LANGUAGE
    check_pauses(body.text)
    dictionary = library.pronunciations.for_language(language)
    chunks = [c.spoken.text for c in chunks_of(body, language, engine, dictionary, body.stream)]
    return JSONResponse({"spoken": " ".join(chunks), "chunks": chunks})


async def preview(request: Request) -> Response:
    return await to_thread(_preview, services(request).library, await read_json(request, PreviewIn))


async def _read_entry(request: Request) -> PronunciationDraft:
    body = await read_json(request, PronunciationIn)
    if not is_speakable(body.spoken):
        raise InvalidInput("`spoken` has nothing to speak: it holds no letter or digit")
    return PronunciationDraft(**body.model_dump())


def list_entries(request: Request) -> Response:
    return JSONResponse([asdict(entry) for entry in services(request).library.pronunciations.all()])


async def add_entry(request: Request) -> Response:
    entries = services(request).library.pronunciations
    return JSONResponse(asdict(await to_thread(entries.create, await _read_entry(request))))


def get_entry(request: Request) -> Response:
    entries = services(request).library.pronunciations
    return JSONResponse(asdict(entries.get(request.path_params["id"])))


async def update_entry(request: Request) -> Response:
    entries, draft = services(request).library.pronunciations, await _read_entry(request)
    return JSONResponse(asdict(await to_thread(entries.update, request.path_params["id"], draft)))


def delete_entry(request: Request) -> Response:
    services(request).library.pronunciations.delete(request.path_params["id"])
    return message("Pronunciation deleted")


ROUTES = (
    Route("/text/preview", preview, methods=["POST"]),
    Route("/pronunciations", list_entries),
    Route("/pronunciations", add_entry, methods=["POST"]),
    Route("/pronunciations/{id}", get_entry),
    Route("/pronunciations/{id}", update_entry, methods=["PUT"]),
    Route("/pronunciations/{id}", delete_entry, methods=["DELETE"]),
)
