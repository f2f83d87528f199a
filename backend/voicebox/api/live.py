"""Responses that are made while the client waits, and no longer."""

import asyncio
import io
import logging
from asyncio import to_thread
from collections.abc import AsyncGenerator, Coroutine, Mapping, Sequence
from contextlib import aclosing, suppress
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from voicebox.audio.formats import Format
from voicebox.errors import VoiceboxError
from voicebox.speech.piece import Piece
from voicebox.text.timings import Timing

UNBUFFERED = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}

T = TypeVar("T")

log = logging.getLogger(__name__)


class LiveResponse(Response):
    """Sends its headers with the first bytes, so that an early failure still gets its status.

    Starlette's own sends them at once, and does not close the body when the client leaves.
    """

    def __init__(
        self, body: AsyncGenerator[bytes, None], media_type: str, headers: Mapping[str, str]
    ) -> None:
        self._body, self.media_type = body, media_type
        self.init_headers({**UNBUFFERED, **headers})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            await while_connected(Request(scope, receive), self._send(send))

    async def _send(self, send: Send) -> None:
        async with aclosing(self._body) as body:
            first = await anext(body)
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await send({"type": "http.response.body", "body": first, "more_body": True})
            try:
                async for part in body:
                    await send({"type": "http.response.body", "body": part, "more_body": True})
            except VoiceboxError as error:
                # Left unfinished, the connection is cut, and no client takes a part for the whole.
                log.error("A stream of speech failed: %s", type(error).__name__)
            else:
                await send({"type": "http.response.body"})


async def while_connected(request: Request, work: Coroutine[Any, Any, T]) -> T:
    working = asyncio.create_task(work)
    tasks = [working, asyncio.create_task(_departure(request.receive))]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    if working.cancelled():
        raise ClientDisconnect
    return working.result()


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def encoded(
    pieces: AsyncGenerator[Piece, None], form: Format, whole: bool = False
) -> AsyncGenerator[tuple[bytes, Sequence[Timing]], None]:
    """The bytes of one file as they become ready; if `whole`, at its end, with exact headers."""
    async with aclosing(pieces):
        piece: Piece | None = await anext(pieces)
        from voicebox.audio.encode import Encoder, Outlet  # By now the pipeline has loaded it.

        assert piece
        outlet = io.BytesIO() if whole else Outlet()
        encoder = Encoder(form, outlet, piece.audio.rate)
        while piece:
            await to_thread(encoder.write, piece.audio)
            if isinstance(outlet, Outlet):
                yield outlet.take(), piece.timings
            piece = await anext(pieces, None)
    await to_thread(encoder.close)
    yield outlet.take() if isinstance(outlet, Outlet) else outlet.getvalue(), ()


def audio_response(
    pieces: AsyncGenerator[Piece, None],
    form: Format,
    headers: Mapping[str, str],
    whole: bool = False,
) -> Response:
    async def body() -> AsyncGenerator[bytes, None]:
        async with aclosing(encoded(pieces, form, whole)) as parts:
            async for content, _ in parts:
                yield content

    return LiveResponse(body(), form.media_type, headers)
