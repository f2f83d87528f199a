"""The Model Context Protocol's endpoint. Its SDK takes most of a second to import, so it waits."""

from asyncio import to_thread
from importlib import import_module

from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from voicebox.api.bindings import caller_binding


class Endpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await to_thread(caller_binding, request := Request(scope, receive))
        await to_thread(import_module, "voicebox.api.mcp_server")
        from voicebox.api.mcp_server import answer

        await answer(request, send)


# The desktop app shows one, and its proxy, which follows no redirect, posts to the other.
ROUTES = (Route("/mcp", Endpoint()), Route("/mcp/", Endpoint()))
