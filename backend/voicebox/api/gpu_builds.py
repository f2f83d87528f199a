import os
import sys
from asyncio import to_thread
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NotRequired

from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from voicebox.api.models import progress_out
from voicebox.api.operations import Operation
from voicebox.api.responses import EVENTS, Json, Message, event_stream, message
from voicebox.api.services import services
from voicebox.errors import Conflict
from voicebox.models.progress import until_ended
from voicebox.settings import GPU_BUILDS
from voicebox.speech.pipeline import Pipeline


class BuildStatus(TypedDict):
    available: bool
    active: bool
    binary_path: str | None
    cuda_libs_version: NotRequired[str | None]
    rocm_libs_version: NotRequired[str | None]
    downloading: bool
    download_progress: dict[str, Any] | None


class Started(Message):
    progress_key: str


def running_variant(pipeline: Pipeline) -> str:
    """By the executable's name, else the environment, else the device in use."""
    claims = (
        Path(sys.executable).stem.rpartition("-")[2],
        os.environ.get("VOICEBOX_BACKEND_VARIANT"),
        pipeline.workers.device_so_far().kind,
    )
    return next((claim for claim in claims if claim and claim in GPU_BUILDS), "cpu")


def _routes(kind: str) -> Iterator[Operation]:
    name, key = GPU_BUILDS[kind], f"{kind}-backend"

    async def get_status(request: Request) -> Json[BuildStatus]:
        app = services(request)
        build = app.gpu_builds[kind]
        is_there, progress = build.program.is_file(), build.progress.value
        status: Any = {
            "available": is_there,
            "active": running_variant(app.pipeline) == kind,
            "binary_path": str(build.program) if is_there else None,
            f"{kind}_libs_version": build.libraries_version(),
            "downloading": build.is_downloading,
            "download_progress": progress and progress_out(key, progress),
        }
        return Json(status)

    async def download(request: Request) -> Json[Started]:
        services(request).gpu_builds[kind].download()
        return Json({"message": f"Download of the {name} build started", "progress_key": key})

    async def follow(request: Request) -> Response:
        updates = until_ended(services(request).gpu_builds[kind].progress)
        return event_stream(progress_out(key, progress) async for progress in updates)

    async def delete(request: Request) -> Json[Message]:
        app = services(request)
        if running_variant(app.pipeline) == kind:
            raise Conflict(f"The {name} build is running; switch to the CPU first")
        await to_thread(app.gpu_builds[kind].delete)
        return message(f"The {name} build is deleted")

    for line, handler, summary, *types in (
        (f"GET /backend/{kind}-status", get_status, f"Whether the {name} build is installed"),
        (f"POST /backend/download-{kind}", download, f"Start installing the {name} build"),
        (f"GET /backend/{kind}-progress", follow, "Follow its installation", *EVENTS),
        (f"DELETE /backend/{kind}", delete, f"Delete the {name} build"),
    ):
        handler.__name__ += f"_{kind}"
        yield Operation(line, handler, summary, types)


ROUTES = tuple(route for kind in GPU_BUILDS for route in _routes(kind))
