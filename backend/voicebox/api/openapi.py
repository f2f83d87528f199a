"""The OpenAPI description of the operations."""

from collections.abc import Iterable
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from voicebox import __version__
from voicebox.api.operations import Operation
from voicebox.api.responses import OPENAI_PREFIX, Json, OpenAIRefusal, Refusal

BODY_TYPES = {"body": "application/json", "form": "multipart/form-data"}
KEY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


class Schemas:
    """Collects the named schemas that others refer to."""

    def __init__(self) -> None:
        self.named: dict[str, Any] = {}

    def of(self, kind: Any, mode: JsonSchemaMode) -> dict[str, Any]:
        # Inside a list, the type itself is named too.
        listed = TypeAdapter(list[kind]).json_schema(
            mode=mode, ref_template="#/components/schemas/{model}"
        )
        self.named |= listed.get("$defs", {})
        return dict(listed["items"])


def describe(operations: Iterable[Operation]) -> dict[str, Any]:
    schemas, paths = Schemas(), dict[str, dict[str, Any]]()
    for operation in operations:
        described = _operation(operation, schemas)
        paths.setdefault(operation.path_format, {})[operation.method.lower()] = described
    return {
        "openapi": "3.1.0",
        "info": {"title": "Voicebox Server", "version": __version__},
        "paths": paths,
        "components": {"schemas": schemas.named, "securitySchemes": KEY_SCHEMES},
        "security": [{}, *({name: []} for name in KEY_SCHEMES)],
    }


def _operation(operation: Operation, schemas: Schemas) -> dict[str, Any]:
    resource = operation.handler.__module__.rpartition(".")[2]
    described = {
        "operationId": f"{resource}_{operation.name}",
        "tags": [resource],
        "summary": operation.summary,
        "parameters": _parameters(operation),
        "responses": _responses(operation, schemas),
    }
    for name, media_type in BODY_TYPES.items():
        if kind := operation.annotations.get(name):
            content = {media_type: {"schema": schemas.of(kind, "validation")}}
            described["requestBody"] = {"required": True, "content": content}
    return described


def _parameters(operation: Operation) -> list[dict[str, Any]]:
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in operation.param_convertors
    ]
    if query := operation.annotations.get("query"):
        whole = query.model_json_schema()
        required = whole.get("required", ())
        parameters += (
            {"name": name, "in": "query", "required": name in required, "schema": schema}
            for name, schema in whole["properties"].items()
        )
    return parameters


def _responses(operation: Operation, schemas: Schemas) -> dict[str, Any]:
    def as_json(kind: Any) -> dict[str, Any]:
        return {"application/json": {"schema": schemas.of(kind, "serialization")}}

    content: dict[str, Any] = {media_type: {} for media_type in operation.media_types}
    returned = operation.annotations["return"]
    for response in (returned, *get_args(returned)):
        if get_origin(response) is Json:
            content |= as_json(*get_args(response))
    refusal = OpenAIRefusal if operation.path.startswith(OPENAI_PREFIX) else Refusal
    pending = operation.accepted and {
        "description": "Try again",
        "content": as_json(operation.accepted),
    }
    return {
        "200": {"description": "Success", "content": content},
        **({"202": pending} if pending else {}),
        "default": {"description": "A refusal or failure", "content": as_json(refusal)},
    }
