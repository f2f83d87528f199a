from typing import Any

from starlette.requests import Request
from typing_extensions import TypedDict

from voicebox import __version__
from voicebox.api.openapi import describe
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import services
from voicebox.models.catalogue import LISTED_MODELS


class Greeting(Message):
    version: str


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


async def root(request: Request) -> Json[Greeting]:
    return Json({"message": "voicebox API", "version": __version__})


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
            "vram_used_mb": None,
            "backend_type": "pytorch",
            "backend_variant": choice.kind if choice.kind in ("cuda", "rocm") else "cpu",
            "supports_rocm": False,
            "gpu_compatibility_warning": choice.reason if choice.has_fault else None,
            "device": choice.device,
            "device_reason": choice.reason,
        }
    )


async def shutdown(request: Request) -> Json[Message]:
    services(request).lifetime.stop.set()
    return message("Shutting down")


async def disable_watchdog(request: Request) -> Json[Message]:
    services(request).lifetime.outlive_parent()
    return message("Watchdog disabled")


def get_description(request: Request) -> Json[dict[str, Any]]:
    return Json(describe(request.app.routes))


ROUTES = (
    Operation("GET /", root, "The server's version"),
    Operation("GET /health", health, "Whether the server is up; needs no key"),
    Operation("GET /openapi.json", get_description, "This description"),
    Operation("POST /shutdown", shutdown, "Stop the server"),
    Operation("POST /watchdog/disable", disable_watchdog, "Let the server outlive its parent"),
)
