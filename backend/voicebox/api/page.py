"""The server's root: a page for browsers, and a greeting for other clients."""

from pathlib import Path

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from voicebox import __version__
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message
from voicebox.errors import NotFound

FOLDER = Path(__file__).parent.with_name("web")
# Named here, since Windows looks types up in a registry that programs change.
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
    "Vary": "Accept",
}


class Greeting(Message):
    version: str


def wants_page(headers: Headers) -> bool:
    """Java's own client also accepts HTML first, but ends with `*; q=.2`."""
    accepted = headers.get("accept", "")
    return "text/html" in accepted and "q=.2" not in accepted


def _file(name: str) -> Response:
    if not (found := [path for path in FOLDER.iterdir() if path.name == name]):
        raise NotFound("File not found")
    return FileResponse(found[0], headers=HEADERS, media_type=TYPES.get(found[0].suffix))


def root(request: Request) -> Json[Greeting] | Response:
    if wants_page(request.headers):
        return _file("index.html")
    return Json(Greeting(message="voicebox API", version=__version__), headers={"Vary": "Accept"})


def get_file(request: Request) -> Response:
    return _file(request.path_params["name"])


ROUTES = (
    Operation("GET /", root, "The server's version; in a browser, its page", ["text/html"]),
    Operation("GET /web/{name}", get_file, "The page's own files", [*TYPES.values()]),
)
