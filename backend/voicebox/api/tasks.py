from starlette.requests import Request
from typing_extensions import TypedDict

from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.library.generations import Generation
from voicebox.models.progress import Progress

PREVIEW_CHARS = 50


class DownloadTask(TypedDict):
    model_name: str
    status: str
    started_at: str
    error: str | None
    progress: float
    current: int
    total: int
    filename: str | None


class GenerationTask(TypedDict):
    task_id: str
    profile_id: str
    text_preview: str
    started_at: str


class Tasks(TypedDict):
    downloads: list[DownloadTask]
    generations: list[GenerationTask]


class Cleared(Message):
    files_deleted: int


def _download(name: str, started_at: str, progress: Progress) -> DownloadTask:
    return {
        "model_name": name,
        "status": progress.status,
        "started_at": started_at,
        "error": progress.error,
        "progress": progress.percent,
        "current": progress.current,
        "total": progress.total,
        "filename": progress.filename,
    }


def _generation(generation: Generation) -> GenerationTask:
    text = generation.text
    return {
        "task_id": generation.id,
        "profile_id": generation.profile_id,
        "text_preview": text[:PREVIEW_CHARS] + "..." * (len(text) > PREVIEW_CHARS),
        "started_at": generation.created_at,
    }


async def list_active(request: Request) -> Json[Tasks]:
    app = services(request)
    downloads = [_download(*task) for task in app.pipeline.downloads.tasks()]
    return Json({"downloads": downloads, "generations": [*map(_generation, app.jobs.unfinished)]})


async def clear_tasks(request: Request) -> Json[Message]:
    services(request).pipeline.downloads.forget_failures()
    return message("Failed downloads forgotten")


def clear_cache(request: Request) -> Json[Cleared]:
    count = services(request).library.clear_prompts()
    return Json({"message": "Voice prompts cleared", "files_deleted": count})


ROUTES = (
    Operation("GET /tasks/active", list_active, "Unfinished generations and downloads"),
    Operation("POST /tasks/clear", clear_tasks, "Forget the downloads that failed"),
    Operation("POST /cache/clear", clear_cache, "Delete what engines derived from samples"),
)
