"""Serves the tools on the official SDK. No state outlives a request, so a restart costs none."""

import json
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError
from pydantic_core import to_jsonable_python
from starlette.requests import Request
from starlette.types import Send

from voicebox import MB, __version__
from voicebox.api.mcp_tools import MAX_AUDIO_BYTES, TOOLS
from voicebox.api.responses import STORAGE_ERRORS
from voicebox.errors import NotFound, VoiceboxError, storage_fault
from voicebox.speech.plan import describe_faults

MAX_BODY_BYTES = MAX_AUDIO_BYTES * 4 // 3 + MB


async def answer(request: Request, send: Send) -> None:
    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await _call(request, params.name, params.arguments or {})

    server = Server("voicebox", version=__version__, on_list_tools=_list, on_call_tool=call_tool)
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with manager.run():
        await manager.handle_request(request.scope, request.receive, send)


async def _list(context: Any, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(
        tools=[
            types.Tool(name=name, description=run.__doc__, input_schema=schema.model_json_schema())
            for name, (run, schema) in TOOLS.items()
        ]
    )


async def _call(request: Request, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        # Voicebox 0.5.0 has a dot in each name, which some clients refuse.
        if not (tool := TOOLS.get(name.replace(".", "_"))):
            raise NotFound(f"No tool is named {name[:100]!r}; the tools are {', '.join(TOOLS)}")
        run, schema = tool
        result = to_jsonable_python(await run(request, schema.model_validate(arguments)))
    except ValidationError as error:
        return _failure(describe_faults(error))
    except VoiceboxError as error:
        return _failure(str(error))
    except STORAGE_ERRORS as error:
        return _failure(storage_fault(error))
    text = types.TextContent(text=json.dumps(result, ensure_ascii=False))
    return types.CallToolResult(content=[text], structured_content=result)


def _failure(reason: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=reason)], is_error=True)
