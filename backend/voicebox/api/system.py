import shutil
from pathlib import Path

from starlette.requests import Request
from typing_extensions import TypedDict

from voicebox import MB
from voicebox.api.gpu_builds import running_variant
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.errors import storage_fault
from voicebox.files import write_fault
from voicebox.folders import LEAST_FREE_MB
from voicebox.models.catalogue import LISTED_MODELS

FOLDERS = ("generations", "captures", "profiles", "")


class Health(TypedDict):
    status: str
    model_loaded: bool
    model_downloaded: bool
    model_size: str | None
    gpu_available: bool
    gpu_type: str | None
    vram_used_mb: float | None
    backend_type: str
    backend_variant: str
    supports_rocm: bool
    gpu_compatibility_warning: str | None
    device: str | None
    device_reason: str


class Directory(TypedDict):
    path: str
    exists: bool
    writable: bool
    error: str | None


class Storage(TypedDict):
    healthy: bool
    disk_free_mb: float
    disk_total_mb: float
    directories: list[Directory]


async def health(request: Request) -> Json[Health]:
    pipeline = services(request).pipeline
    loaded = [model for model in LISTED_MODELS if pipeline.workers.is_loaded(model.name)]
    choice = pipeline.workers.device_so_far()
    return Json(
        {
            "status": "healthy",
            "model_loaded": bool(loaded),
            "model_downloaded": any(map(pipeline.store.is_downloaded, LISTED_MODELS)),
            "model_size": loaded[0].size if loaded else None,
            "gpu_available": choice.gpu is not None,
            "gpu_type": choice.gpu,
            "vram_used_mb": pipeline.workers.gpu_mb if choice.gpu else None,
            "backend_type": "pytorch",
            "backend_variant": running_variant(pipeline),
            "supports_rocm": services(request).gpu_builds["rocm"].source is not None,
            "gpu_compatibility_warning": choice.reason if choice.has_fault else None,
            "device": choice.device,
            "device_reason": choice.reason,
        }
    )


def check_storage(request: Request) -> Json[Storage]:
    folder = services(request).library.folder
    disk, directories = shutil.disk_usage(folder), [_tried(folder / name) for name in FOLDERS]
    return Json(
        {
            "healthy": disk.free >= LEAST_FREE_MB * MB and all(d["writable"] for d in directories),
            "disk_free_mb": round(disk.free / MB, 1),
            "disk_total_mb": round(disk.total / MB, 1),
            "directories": directories,
        }
    )


def _tried(folder: Path) -> Directory:
    try:
        folder.mkdir(exist_ok=True)
        fault = write_fault(folder)
    except OSError as error:
        fault = storage_fault(error)
    return {"path": str(folder), "exists": folder.is_dir(), "writable": not fault, "error": fault}


async def shutdown(request: Request) -> Json[Message]:
    services(request).lifetime.stop.set()
    return message("Shutting down")


async def disable_watchdog(request: Request) -> Json[Message]:
    services(request).lifetime.outlive_parent()
    return message("Watchdog disabled")


ROUTES = (
    Operation("GET /health", health, "Whether the server is up; needs no key"),
    Operation("GET /health/filesystem", check_storage, "Whether the data folder can be written"),
    Operation("POST /shutdown", shutdown, "Stop the server"),
    Operation("POST /watchdog/disable", disable_watchdog, "Let the server outlive its parent"),
)
