"""The description of the API, and Swagger UI to browse it with. Nothing comes from elsewhere."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response

from voicebox.api.openapi import describe
from voicebox.api.operations import Operation
from voicebox.api.responses import Json
from voicebox.errors import NotFound

PACKAGE = "swagger_ui"
ASSETS = {"swagger-ui-bundle.js": "text/javascript", "swagger-ui.css": "text/css"}
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Voicebox Server API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="api"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({url: "openapi.json", dom_id: "#api", validatorUrl: null})</script>
</html>
"""


def get_description(request: Request) -> Json[dict[str, Any]]:
    return Json(describe(route for route in request.app.routes if isinstance(route, Operation)))


async def browse(request: Request) -> Response:
    return HTMLResponse(PAGE, headers={"X-Frame-Options": "DENY"})


async def browse_as_redoc(request: Request) -> Response:
    return await browse(request)


def get_asset(request: Request) -> Response:
    if (name := request.path_params["name"]) not in ASSETS:
        raise NotFound("File not found")
    spec = find_spec(PACKAGE)  # Its own code is for other frameworks, and is never imported.
    assert spec and spec.submodule_search_locations
    path = Path(next(iter(spec.submodule_search_locations)), "static", name)
    return FileResponse(path, media_type=ASSETS[name])


ROUTES = (
    Operation("GET /openapi.json", get_description, "This description"),
    Operation("GET /docs", browse, "This description as a page", ["text/html"]),
    Operation("GET /redoc", browse_as_redoc, "The same page", ["text/html"]),
    Operation("GET /docs/{name}", get_asset, "The page's own files", [*ASSETS.values()]),
)
