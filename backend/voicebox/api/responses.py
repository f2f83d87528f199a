"""The kinds of response that routes share, and how errors become responses."""

import json
import logging
import sqlite3
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response

from voicebox.api.inputs import SchemaViolation
from voicebox.errors import DownloadFailed, InvalidInput, NotFound, TooLarge

HEARTBEAT_SECONDS = 1
STATUS_CODES = ((InvalidInput, 400), (NotFound, 404), (TooLarge, 413), (DownloadFailed, 502))

log = logging.getLogger(__name__)


def message(text: str) -> Response:
    return JSONResponse({"message": text})


def refusal(status: int, detail: object) -> Response:
    return JSONResponse({"detail": detail}, status)


def wav_file(path: Path, download_name: str) -> Response:
    if not path.is_file():
        raise NotFound("Audio file not found")
    return FileResponse(path, media_type="audio/wav", filename=download_name)


def event_stream(frames: AsyncIterator[dict[str, Any]]) -> Response:
    return EventSourceResponse(
        (json.dumps(frame) async for frame in frames),
        sep="\n",
        ping=HEARTBEAT_SECONDS,
        ping_message_factory=lambda: ServerSentEvent(comment="heartbeat", sep="\n"),
    )


async def error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, SchemaViolation):
        return refusal(422, error.faults)
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    if isinstance(error, ClientDisconnect):
        return refusal(400, "The request ended early")
    for kind, status in STATUS_CODES:
        if isinstance(error, kind):
            return refusal(status, str(error))
    log.error("%s %s failed", request.method, request.url.path, exc_info=error)
    return refusal(500, f"Could not read or write the server's files: {error}")


HANDLED_ERRORS = (
    *(kind for kind, _ in STATUS_CODES),
    SchemaViolation,
    HTTPException,
    ClientDisconnect,
    OSError,
    sqlite3.OperationalError,
)
