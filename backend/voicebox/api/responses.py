"""The kinds of response that routes share, and how errors become responses."""

import json
import logging
import sqlite3
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any

from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response

from voicebox.api.inputs import SchemaViolation
from voicebox.audio.formats import FORMATS
from voicebox.errors import DownloadFailed, EngineFailed, InvalidInput, NotFound, TooLarge
from voicebox.speech.plan import Plan, ignored_fields

HEARTBEAT_SECONDS = 1
STATUS_CODES = (
    (InvalidInput, 400),
    (NotFound, 404),
    (TooLarge, 413),
    (EngineFailed, 500),
    (DownloadFailed, 502),
)
OPENAI_PREFIX = "/v1/"

log = logging.getLogger(__name__)


def message(text: str) -> Response:
    return JSONResponse({"message": text})


def refusal(
    path: str, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    body = openai_error(status, detail) if path.startswith(OPENAI_PREFIX) else {"detail": detail}
    return JSONResponse(body, status, headers)


def openai_error(status: int, text: str, param: str | None = None) -> dict[str, Any]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": text, "type": kind, "param": param, "code": None}}


def ignored_header(plan: Plan, names: Mapping[str, str] | None = None) -> dict[str, str]:
    """`names` are a route's own for the plan's fields."""
    ignored = [(names or {}).get(field, field) for field in ignored_fields(plan)]
    return {"X-Voicebox-Ignored": ", ".join(ignored)} if ignored else {}


def audio_file(path: Path, download_name: str) -> Response:
    if not path.is_file():
        raise NotFound("Audio file not found")
    return FileResponse(
        path, media_type=FORMATS[path.suffix[1:]].media_type, filename=download_name
    )


def event_stream(frames: AsyncIterator[dict[str, Any]]) -> Response:
    return EventSourceResponse(
        (json.dumps(frame) async for frame in frames),
        sep="\n",
        ping=HEARTBEAT_SECONDS,
        ping_message_factory=lambda: ServerSentEvent(comment="heartbeat", sep="\n"),
    )


async def error_response(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, SchemaViolation) and path.startswith(OPENAI_PREFIX):
        fault = error.faults[0]
        param = next(iter(fault["loc"][1:]), None)
        return JSONResponse(openai_error(400, f"{param or 'body'}: {fault['msg']}", param), 400)
    if isinstance(error, SchemaViolation):
        return JSONResponse({"detail": error.faults}, 422)
    if isinstance(error, HTTPException):
        return refusal(path, error.status_code, error.detail, error.headers)
    if isinstance(error, ClientDisconnect):
        return refusal(path, 400, "The request ended early")
    for kind, status in STATUS_CODES:
        if isinstance(error, kind):
            return refusal(path, status, str(error))
    log.error("%s %s failed", request.method, request.url.path, exc_info=error)
    return refusal(path, 500, f"Could not read or write the server's files: {error}")


HANDLED_ERRORS = (
    *(kind for kind, _ in STATUS_CODES),
    SchemaViolation,
    HTTPException,
    ClientDisconnect,
    OSError,
    sqlite3.OperationalError,
)
