"""Routes whose handler's annotations both parse the request and describe it in /openapi.json."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from voicebox.api.inputs import read_form, read_json, read_query


class Operation(Route):
    """After the request, a handler may take a schema named `query`, and one named `body` or `form`.

    It returns `Json[...]`, or a response of one of the `media_types`. A plain function runs in a
    thread. `accepted` is the shape of its 202, if it has one.
    """

    def __init__(
        self,
        line: str,
        handler: Callable[..., Any],
        summary: str,
        media_types: Sequence[str] = (),
        accepted: type | None = None,
    ) -> None:
        self.method, path = line.split()
        self.handler, self.summary, self.media_types = handler, summary, media_types
        self.accepted = accepted
        self.annotations = inspect.get_annotations(handler)
        super().__init__(path, self._respond, methods=[self.method], name=handler.__name__)

    async def _respond(self, request: Request) -> Response:
        inputs = {}
        async with AsyncExitStack() as stack:
            if schema := self.annotations.get("query"):
                inputs["query"] = read_query(request, schema)
            if schema := self.annotations.get("body"):
                inputs["body"] = await read_json(request, schema)
            if schema := self.annotations.get("form"):
                inputs["form"] = await stack.enter_async_context(read_form(request, schema))
            response: Response = await (
                self.handler(request, **inputs)
                if inspect.iscoroutinefunction(self.handler)
                else run_in_threadpool(self.handler, request, **inputs)
            )
            return response
