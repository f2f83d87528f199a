"""Keeps strangers, and web pages that the user merely visits, from driving the server."""

import ipaddress
import logging
import os
import re
import secrets
import socket
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from voicebox.api.page import wants_page
from voicebox.api.responses import refusal
from voicebox.settings import Access

APP_ORIGINS = (
    "http://localhost:5173",
    "http://127.0.0.1:5173",
    "http://localhost:17493",
    "http://127.0.0.1:17493",
    "tauri://localhost",
    "https://tauri.localhost",
    "http://tauri.localhost",
)
# What containers call the machine that they run on. Nobody can register these.
CONTAINER_HOSTS = ("host.docker.internal", "host.containers.internal")
# These hold nothing of the user's, and a browser cannot send a key when it opens a page.
OPEN_PATHS = re.compile(r"/(health|openapi\.json|redoc|docs|(docs|web)/[^/]+)")
OR_TRUST = "or its address must be inside --trust-network (VOICEBOX_TRUST_NETWORK)"

log = logging.getLogger(__name__)


def guards(access: Access) -> list[Middleware]:
    added = os.environ.get("VOICEBOX_CORS_ORIGINS", "").replace(",", " ").split()
    origins = (*APP_ORIGINS, *(origin.rstrip("/") for origin in added))
    return [
        Middleware(Guard, partial(_check_origin, origins)),
        # Before the key's check: a preflight has no key, and a page must be able to read why.
        Middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_credentials=True,
            allow_methods=["*"],
            allow_headers=["*"],
        ),
        Middleware(Guard, Callers(access).check),
    ]


class Guard:
    def __init__(self, app: ASGIApp, check: Callable[[Scope], None]) -> None:
        self._app, self._check = app, check

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        try:
            if scope["type"] == "http":
                self._check(scope)
        except HTTPException as error:
            app = refusal(scope["path"], error.status_code, error.detail, error.headers)
        await app(scope, receive, send)


def _check_origin(allowed: tuple[str, ...], scope: Scope) -> None:
    """CORS hides a response from a foreign page, but only this stops its request from running."""
    headers = Headers(scope=scope)
    origin, host = headers.get("origin"), headers.get("host")
    if (
        origin
        and "*" not in allowed
        and origin not in (*allowed, f"http://{host}", f"https://{host}")
    ):
        raise HTTPException(
            403, f"The origin {origin} is not allowed; add it to VOICEBOX_CORS_ORIGINS"
        )


class Callers:
    """Lets in whoever has the key, or an address that needs none."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._is_private = _is_loopback(access.host)
        machine = socket.gethostname()
        own = () if self._is_private else (machine, f"{machine.partition('.')[0]}.local")
        names = (access.host, *own, *CONTAINER_HOSTS, *access.host_names)
        if not (self._is_private or access.api_key or access.trusted_networks):
            log.warning("Other machines are refused until --api-key or --trust-network is set")
        self._names = {_name_in(name) for name in names} - {""}

    def check(self, scope: Scope) -> None:
        headers, address = Headers(scope=scope), scope["client"][0]
        if self._has_key(headers):
            return
        is_page = scope["path"] == "/" and wants_page(headers)
        if not (is_page or OPEN_PATHS.fullmatch(scope["path"])):
            self._check_address(address)
        elif self._access.api_key or not self._is_private:
            return  # Monitors and proxies know the server by any name.
        self._check_host(headers.get("host", "localhost"))

    def _has_key(self, headers: Headers) -> bool:
        if not (key := self._access.api_key):
            return False
        scheme, _, token = headers.get("authorization", "").partition(" ")
        offers = (token if scheme.lower() == "bearer" else "", headers.get("x-api-key", ""))
        return any(
            secrets.compare_digest(offer.encode("latin-1").strip(), os.fsencode(key))
            for offer in offers
        )

    def _check_address(self, address: str) -> None:
        caller = ipaddress.ip_address(address)
        if any(caller in network for network in self._access.trusted_networks):
            return
        if self._access.api_key:
            raise HTTPException(
                401,
                f"The API key is missing or wrong. A caller at {address} must send the server's "
                f"--api-key (VOICEBOX_API_KEY) as 'Authorization: Bearer KEY', {OR_TRUST}",
                {"WWW-Authenticate": "Bearer"},
            )
        if not caller.is_loopback:
            raise HTTPException(
                403,
                f"A caller at {address} needs an API key, which this server must be given with "
                f"--api-key (VOICEBOX_API_KEY), {OR_TRUST}",
            )

    def _check_host(self, host: str) -> None:
        """A page whose own name has been pointed at this machine would pass for same-origin."""
        name = _name_in(host)
        is_ours = _is_loopback(name) or (_is_address(name) and not self._is_private)
        if not is_ours and name not in self._names:
            raise HTTPException(
                403,
                f"This server does not answer to the name {host}; "
                "add it to --allow-host (VOICEBOX_ALLOW_HOST)",
            )


def _name_in(host: str) -> str:
    """In lower case, without a port."""
    try:
        return (urlsplit(f"//{host}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(name: str) -> bool:
    if _is_address(name):
        return ipaddress.ip_address(name).is_loopback
    return name == "localhost" or name.endswith(".localhost")
