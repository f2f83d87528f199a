from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voicebox import __version__
from voicebox.api.responses import message
from voicebox.api.services import services
from voicebox.models.catalogue import LISTED_MODELS


async def root(request: Request) -> Response:
    return JSONResponse({"message": "voicebox API", "version": __version__})


async def health(request: Request) -> Response:
    pipeline = services(request).pipeline
    loaded = [model for model in LISTED_MODELS if pipeline.workers.is_loaded(model.name)]
    return JSONResponse(
        {
            "status": "healthy",
            "model_loaded": bool(loaded),
            "model_downloaded": any(map(pipeline.store.is_downloaded, LISTED_MODELS)),
            "model_size": loaded[0].size if loaded else None,
            # Every engine runs on the processor.
            "gpu_available": False,
            "gpu_type": None,
            "vram_used_mb": None,
            "backend_type": "pytorch",
            "backend_variant": "cpu",
            "supports_rocm": False,
            "gpu_compatibility_warning": None,
        }
    )


async def shutdown(request: Request) -> Response:
    services(request).lifetime.stop.set()
    return message("Shutting down")


async def disable_watchdog(request: Request) -> Response:
    services(request).lifetime.outlive_parent()
    return message("Watchdog disabled")


ROUTES = (
    Route("/", root),
    Route("/health", health),
    Route("/shutdown", shutdown, methods=["POST"]),
    Route("/watchdog/disable", disable_watchdog, methods=["POST"]),
)
