"""/speak, its events, bindings and MCP, which the official client drives."""

import asyncio
import base64
import json
from uuid import uuid4

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from support import installed, plain_words, shared
from voicebox.models.whisper import DEFAULT_WHISPER

CLIENT = "X-Voicebox-Client-Id"


def named_events(response):
    lines = filter(None, response.iter_lines())
    for event, data in zip(lines, lines, strict=False):
        assert data.isascii()
        yield event.removeprefix("event: "), json.loads(data.removeprefix("data: "))


def with_client(api, use, headers=None, path="/mcp", **options):
    async def run():
        async with httpx2.AsyncClient(headers=headers, timeout=120) as http:
            transport = streamable_http_client(f"{api.http.base_url}{path}", http_client=http)
            async with Client(transport, **options) as client:
                return await use(client)

    return asyncio.run(run())


def call(api, tool, headers=None, **arguments):
    result = with_client(api, lambda client: client.call_tool(tool, arguments), headers)
    text = result.content[0].text
    assert result.is_error or json.loads(text) == result.structured_content
    return text if result.is_error else result.structured_content


def test_the_voice_is_the_request_s_then_the_binding_s_then_the_default(start_api):
    api = start_api()
    named, bound, usual = api.preset(name="Zoë"), api.preset(), api.preset()

    def speaker(client="cli/1", **fields):
        response = api.http.post("/speak", json={"text": "Hi", **fields}, headers={CLIENT: client})
        return response.json().get("profile_id", response.status_code)

    assert speaker() == 400
    api.ok("PUT", "/settings/captures", json={"default_playback_voice_id": usual})
    binding = {"client_id": "cli/1", "profile_id": bound, "default_engine": "qwen", "label": "CLI"}
    assert api.ok("PUT", "/mcp/bindings", json=binding)["last_seen_at"]
    with api.http.stream("GET", "/events/speak") as response:
        events = named_events(response)
        assert next(events) == ("ready", {})
        assert speaker(profile="ZOË") == named
        event, start = next(events)
        assert (event, start["profile_name"], start["client_id"]) == ("speak-start", "Zoë", "cli/1")
        assert next(events) == (
            "speak-end",
            {"generation_id": start["generation_id"], "status": "completed"},
        )
        # The main window would otherwise play it too.
        assert api.outcome(start["generation_id"])["source"] == start["source"] == "rest"
        api.ok("POST", f"/generate/{api.start_faulty(named)}/cancel")
        assert next(events)[1]["status"] == "cancelled"
    assert [speaker(), speaker("other"), speaker(profile="Nobody")] == [bound, usual, 404]
    assert api.refusal("PUT", "/mcp/bindings", json=binding | {"profile_id": "none"})[0] == 400
    for profile_id in (bound, usual):
        api.ok("DELETE", f"/profiles/{profile_id}")
    assert speaker() == 400
    assert api.ok("DELETE", "/mcp/bindings/cli%2F1") == {"deleted": "cli/1"}
    assert [b["client_id"] for b in api.ok("GET", "/mcp/bindings")["items"]] == ["other"]


@pytest.mark.frozen
@pytest.mark.parametrize(("path", "mode"), [("/mcp", "auto"), ("/mcp/", "legacy")])
def test_tools_are_listed_without_dots(api, path, mode):
    tools = with_client(api, lambda client: client.list_tools(), path=path, mode=mode).tools
    names = ("speak", "transcribe", "list_captures", "list_profiles")
    assert [tool.name for tool in tools] == [f"voicebox_{name}" for name in names]
    assert tools[0].input_schema["required"] == ["text"] and all(t.description for t in tools)


@pytest.mark.frozen
def test_an_agent_speaks_in_its_bound_voice_by_either_name(api):
    profile_id, client_id = api.preset(personality="Dry."), uuid4().hex
    api.ok("PUT", "/mcp/bindings", json={"client_id": client_id, "profile_id": profile_id})
    for tool in ("voicebox_speak", "voicebox.speak"):
        result = call(api, tool, {CLIENT: client_id}, text="Hello there")
        assert list(api.events(result["poll_url"]))[-1]["status"] == "completed"
    listed = next(
        p for p in call(api, "voicebox.list_profiles")["profiles"] if p["id"] == profile_id
    )
    assert listed["has_personality"] and listed["name"] == result["profile"]
    assert call(api, "voicebox_list_captures").keys() == {"captures", "total"}
    assert "'Nobody' not found" in call(api, "voicebox_speak", text="Hi", profile="Nobody")
    assert "text: Field required" in call(api, "voicebox_speak")
    assert "1 to 200" in call(api, "voicebox_list_captures", limit=0)
    assert "No tool" in call(api, "voicebox_sing")


def test_an_agent_transcribes_bytes_or_a_file_of_this_machine(api):
    installed(DEFAULT_WHISPER)
    path = min(shared("speech").rglob("*.flac"), key=lambda path: path.stat().st_size)
    by_path = call(api, "voicebox_transcribe", audio_path=str(path), model="base")
    encoded = base64.b64encode(path.read_bytes()).decode()
    assert call(api, "voicebox_transcribe", audio_base64=encoded, model="base") == by_path
    assert len(plain_words(by_path["text"]).split()) > 2 and by_path["model"] == "base"
    proxied = {"X-Forwarded-For": "192.0.2.1"}
    assert "only for programs" in call(api, "voicebox_transcribe", proxied, audio_path=str(path))
    assert "exactly one" in call(api, "voicebox_transcribe")
    assert "not downloaded" in call(api, "voicebox_transcribe", audio_path=str(path), model="large")
