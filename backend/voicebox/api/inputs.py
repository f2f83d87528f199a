"""Reads a request's body, form or query into a schema."""

import json
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, InstanceOf, ValidationError, WithJsonSchema
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.types import Message
from typing_extensions import TypedDict

from voicebox import MB
from voicebox.errors import TooLarge

# The longest text fits even if each of its characters is escaped as a surrogate pair.
MAX_JSON_BYTES = 12 * MB
MAX_ECHOED_CHARS = 10_000
# Room for a form's other fields and boundaries, beside its file.
FORM_OVERHEAD_BYTES = MB


class Upload(BaseModel):
    max_file_bytes: ClassVar[int]
    file: Annotated[InstanceOf[UploadFile], WithJsonSchema({"type": "string", "format": "binary"})]


Schema = TypeVar("Schema", bound=BaseModel)
Form = TypeVar("Form", bound=Upload)


class Fault(TypedDict):
    type: str
    loc: list[str | int]
    msg: str
    input: Any


class SchemaViolation(Exception):
    def __init__(self, faults: list[Fault]) -> None:
        self.faults = faults


async def read_json(request: Request, schema: type[Schema]) -> Schema:
    body = await _limited(request, MAX_JSON_BYTES).body()
    with _locating_faults("body"):
        return schema.model_validate_json(body)


def read_query(request: Request, schema: type[Schema]) -> Schema:
    with _locating_faults("query"):
        return schema.model_validate(dict(request.query_params))


@asynccontextmanager
async def read_form(request: Request, schema: type[Form]) -> AsyncIterator[Form]:
    max_file_bytes = schema.max_file_bytes
    async with _limited(request, max_file_bytes, FORM_OVERHEAD_BYTES).form(max_files=2) as form:
        if any(getattr(value, "size", 0) > max_file_bytes for value in form.values()):
            raise _too_large(max_file_bytes)
        with _locating_faults("body"):
            lists = {name: form.getlist(name) for name in form if name.endswith("[]")}
            parsed = schema.model_validate({**form, **lists})
        yield parsed


def _limited(request: Request, limit: int, allowance: int = 0) -> Request:
    """Starlette's own limit answers in plain text, and clients expect `{detail}`."""
    if int(request.headers.get("content-length", 0)) > limit + allowance:
        raise _too_large(limit)
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit + allowance:
            raise _too_large(limit)
        return message

    return Request(request.scope, receive)


def _too_large(limit: int) -> TooLarge:
    return TooLarge(f"The upload is too large: the limit is {limit // MB} MB")


@contextmanager
def _locating_faults(place: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise SchemaViolation([_describe(fault, place) for fault in error.errors()]) from error


def _describe(fault: Mapping[str, Any], place: str) -> Fault:
    try:
        echo = json.dumps(fault["input"], allow_nan=False)
        given = json.loads(echo) if len(echo) <= MAX_ECHOED_CHARS else None
    except (TypeError, ValueError):
        given = None  # Files, bytes and NaN have no JSON form.
    return {
        "type": fault["type"],
        "loc": [place, *fault["loc"]],
        "msg": fault["msg"],
        "input": given,
    }
