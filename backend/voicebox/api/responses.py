"""The kinds of response that routes share, and how errors become responses."""

import json
import logging
import sqlite3
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, Generic, Literal, TypeVar

from pydantic_core import to_json
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from typing_extensions import TypedDict

from voicebox.api.inputs import Fault, SchemaViolation
from voicebox.errors import (
    Busy,
    Conflict,
    DownloadFailed,
    EngineFailed,
    Gone,
    InvalidInput,
    NotFound,
    TooLarge,
    storage_fault,
)
from voicebox.speech.plan import Plan, ignored_fields

HEARTBEAT_SECONDS = 1
RETRY_AFTER_SECONDS = 5
STATUS_CODES = (
    (InvalidInput, 400),
    (NotFound, 404),
    (Conflict, 409),
    (Gone, 410),
    (TooLarge, 413),
    (Busy, 429),
    (EngineFailed, 500),
    (DownloadFailed, 502),
)
STORAGE_ERRORS = (OSError, sqlite3.OperationalError)
OPENAI_PREFIX = "/v1/"
EVENTS = ("text/event-stream",)

T = TypeVar("T")

log = logging.getLogger(__name__)


class Json(Response, Generic[T]):
    media_type = "application/json"

    def __init__(
        self, content: T, status: int = 200, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(to_json(content), status, headers)


class Message(TypedDict):
    message: str


class Removed(TypedDict):
    status: Literal["deleted"]


class Refusal(TypedDict):
    detail: str | list[Fault]


class OpenAIError(TypedDict):
    message: str
    type: str
    param: str | None
    code: None


class OpenAIRefusal(TypedDict):
    error: OpenAIError


def message(text: str) -> Json[Message]:
    return Json({"message": text})


def refusal(
    path: str, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    is_openai = path.startswith(OPENAI_PREFIX)
    return Json(
        openai_error(status, detail) if is_openai else Refusal(detail=detail), status, headers
    )


def openai_error(status: int, text: str, param: str | None = None) -> OpenAIRefusal:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": text, "type": kind, "param": param, "code": None}}


def openai_event(fields: Mapping[str, Any]) -> bytes:
    return f"data: {json.dumps(fields)}\n\n".encode()


def ignored_header(
    plan: Plan, names: Mapping[str, str] | None = None, others: Sequence[str] = ()
) -> dict[str, str]:
    """`names` are a route's own for the plan's fields, and `others` its own that it ignored."""
    ignored = [*((names or {}).get(field, field) for field in ignored_fields(plan)), *others]
    return {"X-Voicebox-Ignored": ", ".join(ignored)} if ignored else {}


def event_stream(frames: AsyncIterator[Mapping[str, Any]]) -> Response:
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
        param = next(map(str, fault["loc"][1:]), None)
        return Json(openai_error(400, f"{param or 'body'}: {fault['msg']}", param), 400)
    if isinstance(error, SchemaViolation):
        return Json(Refusal(detail=error.faults), 422)
    if isinstance(error, HTTPException):
        return refusal(path, error.status_code, error.detail, error.headers)
    if isinstance(error, ClientDisconnect):
        return refusal(path, 400, "The request ended early")
    for kind, status in STATUS_CODES:
        if isinstance(error, kind):
            headers = {"Retry-After": str(RETRY_AFTER_SECONDS)} if kind is Busy else None
            return refusal(path, status, str(error), headers)
    log.error("%s %s failed: %s", request.method, request.scope["route"].path, storage_fault(error))
    return refusal(path, 507, storage_fault(error))


HANDLED_ERRORS = (
    *(kind for kind, _ in STATUS_CODES),
    *STORAGE_ERRORS,
    SchemaViolation,
    HTTPException,
    ClientDisconnect,
)
