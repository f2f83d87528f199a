"""Keeps web pages that the user merely visits from driving the server."""

import ipaddress
import os
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from voicebox.api.responses import refusal

APP_ORIGINS = (
    "http://localhost:5173",
    "http://127.0.0.1:5173",
    "http://localhost:17493",
    "http://127.0.0.1:17493",
    "tauri://localhost",
    "https://tauri.localhost",
    "http://tauri.localhost",
)


def guards(bound_host: str) -> list[Middleware]:
    added = os.environ.get("VOICEBOX_CORS_ORIGINS", "").replace(",", " ").split()
    origins = (*APP_ORIGINS, *(origin.rstrip("/") for origin in added))
    return [
        Middleware(BrowserGuard, origins=origins, local_only=_is_local(bound_host)),
        Middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_credentials=True,
            allow_methods=["*"],
            allow_headers=["*"],
        ),
    ]


class BrowserGuard:
    """CORS hides a response from a foreign page, but only this stops its request from running."""

    def __init__(self, app: ASGIApp, origins: tuple[str, ...], local_only: bool) -> None:
        self._app = app
        self._origins = origins
        self._local_only = local_only

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        objection = self._objection(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal(scope["path"], 403, objection) if objection else self._app)(
            scope, receive, send
        )

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "localhost"), headers.get("origin")
        # A foreign name that resolves to this machine would make its page look same-origin.
        if self._local_only and not _is_local(_without_port(host)):
            return f"This server answers to localhost only, not to {host}"
        if origin and origin != f"http://{host}" and not {origin, "*"} & set(self._origins):
            return f"The origin {origin} is not allowed; add it to VOICEBOX_CORS_ORIGINS"
        return None


def _without_port(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
