from typing import Any

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voicebox.api.inputs import MB, read_json
from voicebox.api.responses import event_stream, message
from voicebox.api.services import services
from voicebox.models.catalogue import LISTED_MODELS, find_model
from voicebox.models.entries import Model
from voicebox.models.progress import Progress
from voicebox.speech.pipeline import Pipeline


class ModelIn(BaseModel):
    model_name: str


def model_out(pipeline: Pipeline, model: Model) -> dict[str, Any]:
    downloaded = pipeline.store.is_downloaded(model)
    return {
        "model_name": model.name,
        "display_name": model.display_name,
        "hf_repo_id": model.repo,
        "downloaded": downloaded,
        "downloading": pipeline.downloads.is_running(model),
        "size_mb": pipeline.store.size_in_bytes(model) / MB if downloaded else None,
        "loaded": pipeline.workers.is_loaded(model.name),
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


async def get_status(request: Request) -> Response:
    pipeline = services(request).pipeline
    return JSONResponse({"models": [model_out(pipeline, model) for model in LISTED_MODELS]})


async def download(request: Request) -> Response:
    engine, model = find_model((await read_json(request, ModelIn)).model_name)
    engine.require_module()
    services(request).pipeline.downloads.request(model)
    return message(f"Download of {model.name} started")


async def cancel_download(request: Request) -> Response:
    name = (await read_json(request, ModelIn)).model_name
    await services(request).pipeline.downloads.cancel(name)
    return message(f"Download of {name} cancelled")


async def follow_progress(request: Request) -> Response:
    name = request.path_params["name"]
    updates = services(request).pipeline.downloads.follow(name)
    return event_stream(progress_out(name, progress) async for progress in updates)


async def get_cache_folder(request: Request) -> Response:
    return JSONResponse({"path": str(services(request).pipeline.store.root)})


ROUTES = (
    Route("/models/status", get_status),
    Route("/models/download", download, methods=["POST"]),
    Route("/models/download/cancel", cancel_download, methods=["POST"]),
    Route("/models/progress/{name}", follow_progress),
    Route("/models/cache-dir", get_cache_folder),
)
