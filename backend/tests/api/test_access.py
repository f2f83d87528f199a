"""Who may call the server."""

import socket
import subprocess
from contextlib import contextmanager

import openai
import pytest

from support import PROGRAM, announced_url, child, environment
from voicebox.api.guards import APP_ORIGINS

pytestmark = pytest.mark.frozen

KEY = "correct horse"
SERVER, NEIGHBOUR, STRANGER = "10.9.0.1", "10.9.0.2", "10.9.1.2"


def status(api, path="/profiles", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return api.http.get(path, headers=named).status_code


def preflight(api, origin):
    headers = {
        "Origin": origin,
        "Access-Control-Request-Method": "DELETE",
        "Access-Control-Request-Headers": "content-type, authorization",
    }
    return api.http.options("/history/any", headers=headers)


@pytest.mark.parametrize("origin", APP_ORIGINS)
def test_the_desktop_apps_origins_pass(api, origin):
    assert preflight(api, origin).headers["access-control-allow-origin"] == origin
    assert status(api, origin=origin) == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "null"},
        {"Origin": "http://localhost:5173.example.com"},
        {"Origin": "http://localhost:9"},
        {"Host": "example.com"},
        {"Host": "localhost.example.com"},
        {"Host": "example.com", "Origin": "http://example.com"},
        {"Host": "["},
    ],
)
def test_a_foreign_page_cannot_act(api, headers):
    assert api.http.post("/profiles", json={"name": "Intruder"}, headers=headers).status_code == 403
    assert api.http.get("/health", headers=headers).status_code == 403
    assert "Intruder" not in api.http.get("/profiles").text


@pytest.mark.parametrize("host", ["LocalHost:1", "[::1]:8000", "host.docker.internal:8000"])
def test_this_machines_own_names_pass(api, host):
    assert status(api, host=host) == 200


def test_origins_and_names_can_be_added(start_api):
    api = start_api(
        VOICEBOX_CORS_ORIGINS="https://a.example, https://b.example/",
        VOICEBOX_ALLOW_HOST="voicebox, TTS.example",
    )
    assert preflight(api, "https://b.example").status_code == 200
    assert [status(api, host=host) for host in ("tts.example:1", "voicebox", "x")] == [
        200,
        200,
        403,
    ]


def test_with_a_key_even_loopback_needs_it(start_api):
    api = start_api(VOICEBOX_API_KEY=f"{KEY}\r\n", VOICEBOX_TRUST_NETWORK="10.0.0.0/8")
    refused = api.http.post("/shutdown", headers={"Origin": "tauri://localhost"})
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    assert "--api-key" in refused.text and "--trust-network" in refused.text
    assert refused.headers["access-control-allow-origin"] == "tauri://localhost"
    assert preflight(api, "tauri://localhost").status_code == 200
    for wrong in ("Bearer", "Bearer correct", f"Basic {KEY}", "Bearer é".encode()):
        assert status(api, authorization=wrong) == 401
    assert status(api, x_forwarded_for="10.0.0.1") == status(api, "/") == 401
    assert status(api, "/", accept="text/html") == status(api, "/openapi.json") == 200
    assert status(api, "/profiles", accept="text/html") == 401
    assert status(api, authorization=f"bearer {KEY}") == status(api, x_api_key=KEY) == 200
    assert status(api, "/health") == status(api, "/health", host="tts.example") == 200

    behind_a_proxy = {"x_api_key": KEY, "host": "tts.example"}
    assert status(api, origin="https://tts.example", **behind_a_proxy) == 200
    assert status(api, origin="https://example.com", **behind_a_proxy) == 403

    address = f"{api.http.base_url}/v1"
    assert openai.OpenAI(base_url=address, api_key=KEY).models.list().data
    with pytest.raises(openai.AuthenticationError, match="missing or wrong"):
        openai.OpenAI(base_url=address, api_key="none").models.list()
    assert KEY not in api.server.log.read_text()


def test_trusting_loopback_lets_the_desktop_app_in_but_no_rebound_page(start_api):
    api = start_api(VOICEBOX_API_KEY=KEY, VOICEBOX_TRUST_NETWORK="127.0.0.1,::1")
    assert [status(api), status(api, host="example.com")] == [200, 403]


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--api-key", " "], "empty"), (["--trust-network", "lan"], "'lan'")]
)
def test_a_mistyped_setting_stops_the_start(flags, cause, tmp_path):
    command = [PROGRAM, "--port=0", f"--data-dir={tmp_path}", *flags]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 2 and cause in result.stderr.splitlines()[-1]


@contextmanager
def curl_to(island, tmp_path, *flags, **variables):
    """Calls a server from any of the island's addresses. Gives the status, then the body."""
    for address in (SERVER, NEIGHBOUR, STRANGER):
        island.run("ip", "address", "add", address, "dev", "lo")

    def curl(source, path="/profiles", *options):
        host = source if source == "127.0.0.1" else SERVER
        plain = ("curl", "-sS", "--noproxy", "*", "-w", "%{http_code}", "--interface", source)
        answer = island.run(*plain, *options, f"http://{host}:8000{path}")
        return int(answer[-3:]), answer[:-3]

    with child(
        island.program, "--data-dir", tmp_path, *flags, env=environment(**variables)
    ) as server:
        announced_url(server)
        yield curl


def test_by_default_only_loopback_reaches_it(island, tmp_path):
    with curl_to(island, tmp_path) as curl:
        assert curl("127.0.0.1") == (200, "[]")
        with pytest.raises(subprocess.CalledProcessError):
            curl(NEIGHBOUR, "/health")


def test_on_every_address_a_stranger_is_told_what_it_needs(island, tmp_path):
    with curl_to(island, tmp_path, "--host=0.0.0.0", VOICEBOX_TRUST_NETWORK="10.9.0.7/24") as curl:
        code, body = curl(STRANGER, "/profiles", "-H", "X-Forwarded-For: 127.0.0.1")
        assert code == 403 and all(s in body for s in (STRANGER, "--api-key", "--trust-network"))
        assert curl(STRANGER, "/profiles", "-H", "Authorization: Bearer ")[0] == 403
        assert curl(STRANGER, "/health")[0] == curl("127.0.0.1")[0] == curl(NEIGHBOUR)[0] == 200
        assert curl(NEIGHBOUR, "/profiles", "-H", f"Host: {socket.gethostname()}")[0] == 200
        for source in ("127.0.0.1", NEIGHBOUR):
            assert curl(source, "/profiles", "-H", "Host: example.com")[0] == 403


def test_on_every_address_the_key_lets_a_stranger_in(island, tmp_path):
    flags = ("--host=0.0.0.0", "--api-key", KEY, "--trust-network", NEIGHBOUR)
    with curl_to(island, tmp_path, *flags) as curl:
        assert [curl(source)[0] for source in (STRANGER, "127.0.0.1", NEIGHBOUR)] == [401, 401, 200]
        assert curl(STRANGER, "/profiles", "-H", f"Authorization: Bearer {KEY}")[0] == 200


@pytest.mark.parametrize("route", ["/audio/{}", "/audio/{}/timings", "/samples/{}"])
def test_no_id_reaches_a_file_outside_the_library(api, route):
    (api.server.data_dir / "outside.wav").write_bytes(b"private")
    for name in ("..%2Foutside", "..%5Coutside", "%2E%2E/outside", "outside", "outside.wav"):
        assert api.http.get(route.format(name)).status_code == 404
