from asyncio import to_thread
from pathlib import Path
from typing import Any, NotRequired

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from voicebox import MB
from voicebox.api.operations import Operation
from voicebox.api.responses import EVENTS, Json, Message, event_stream, message
from voicebox.api.services import services
from voicebox.errors import NotFound
from voicebox.models.catalogue import LISTED_MODELS, find_model
from voicebox.models.entries import Model
from voicebox.models.progress import Progress, until_ended
from voicebox.models.qwen import QWEN
from voicebox.speech.pipeline import Pipeline


class ModelIn(BaseModel):
    model_name: str


class SizeQuery(BaseModel):
    model_size: str = "1.7B"


class DestinationIn(BaseModel):
    destination: str = Field(min_length=1, max_length=4096)


class Move(TypedDict):
    source: str
    destination: str
    moved: NotRequired[int]
    errors: NotRequired[list[str]]


class ModelOut(TypedDict):
    model_name: str
    display_name: str
    hf_repo_id: str | None
    downloaded: bool
    downloading: bool
    size_mb: float | None
    loaded: bool
    notice: str | None


class ModelList(TypedDict):
    models: list[ModelOut]


class Folder(TypedDict):
    path: str


def model_out(pipeline: Pipeline, model: Model) -> ModelOut:
    downloaded = pipeline.store.is_downloaded(model)
    return {
        "model_name": model.name,
        "display_name": model.display_name,
        "hf_repo_id": model.repo,
        "downloaded": downloaded,
        "downloading": pipeline.downloads.is_running(model),
        "size_mb": pipeline.store.size_in_bytes(model) / MB if downloaded else None,
        "loaded": pipeline.workers.is_loaded(model.name),
        "notice": model.notice,
    }


def progress_out(name: str, progress: Progress) -> dict[str, Any]:
    return {
        "model_name": name,
        "current": progress.current,
        "total": progress.total,
        "progress": progress.percent,
        "filename": progress.filename,
        "status": progress.status,
        "timestamp": progress.timestamp.isoformat(),
        **({"error": progress.error} if progress.error else {}),
    }


def get_status(request: Request) -> Json[ModelList]:
    pipeline = services(request).pipeline
    return Json({"models": [model_out(pipeline, model) for model in LISTED_MODELS]})


async def download(request: Request, body: ModelIn) -> Json[Message]:
    model = find_model(body.model_name)
    services(request).pipeline.downloads.request(model)
    return message(f"Download of {model.name} started")


async def cancel_download(request: Request, body: ModelIn) -> Json[Message]:
    name = body.model_name
    await services(request).pipeline.downloads.cancel(name)
    return message(f"Download of {name} cancelled")


async def follow_progress(request: Request) -> Response:
    name = request.path_params["name"]
    updates = services(request).pipeline.downloads.follow(name)
    return event_stream(progress_out(name, progress) async for progress in updates)


async def unload(request: Request) -> Json[Message]:
    model = find_model(request.path_params["name"])
    await services(request).pipeline.workers.unload(model.name, "on request")
    return message(f"{model.name} unloaded")


async def load_qwen(request: Request, query: SizeQuery) -> Json[Message]:
    pipeline, model = services(request).pipeline, QWEN.model(query.model_size)
    await pipeline.downloads.ensure(model, model.files)
    await pipeline.workers.load(pipeline.loadable(model, QWEN.module, QWEN.uses_gpu))
    return message(f"{model.name} loaded")


async def unload_qwen(request: Request) -> Json[Message]:
    for model in QWEN.models:
        await services(request).pipeline.workers.unload(model.name, "on request")
    return message(f"{QWEN.name} unloaded")


async def delete(request: Request) -> Json[Message]:
    pipeline, model = services(request).pipeline, find_model(request.path_params["name"])
    if not await to_thread(pipeline.store.has_any_of, model):
        raise NotFound(f"{model.name} is not downloaded")
    await pipeline.remove(model)
    return message(f"{model.name} deleted")


async def move(request: Request, body: DestinationIn) -> Json[Move]:
    app = services(request)
    answer = Move(source=str(app.pipeline.store.root), destination=body.destination)
    if not await app.mover.start(Path(body.destination)):
        answer.update({"moved": 0, "errors": []})
    return Json(answer)


async def follow_move(request: Request) -> Response:
    updates = until_ended(services(request).mover.progress)
    return event_stream(progress_out("migration", progress) async for progress in updates)


async def get_cache_folder(request: Request) -> Json[Folder]:
    return Json({"path": str(services(request).pipeline.store.root)})


ROUTES = (
    Operation("GET /models/status", get_status, "Which models are downloaded and loaded"),
    Operation("POST /models/download", download, "Start downloading a model"),
    Operation("POST /models/download/cancel", cancel_download, "Stop a download"),
    Operation("GET /models/progress/{name}", follow_progress, "Follow a download", EVENTS),
    Operation("GET /models/cache-dir", get_cache_folder, "The models folder"),
    Operation("POST /models/{name}/unload", unload, "Free a model's memory"),
    Operation("POST /models/load", load_qwen, "Load Qwen3-TTS, downloading it if need be"),
    Operation("POST /models/unload", unload_qwen, "Free the memory of Qwen3-TTS"),
    Operation("DELETE /models/{name}", delete, "Delete a model's files"),
    Operation("POST /models/migrate", move, "Move the models to another folder"),
    Operation("GET /models/migrate/progress", follow_move, "Follow a move", EVENTS),
)
