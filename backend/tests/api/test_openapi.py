"""/openapi.json, and schemathesis driving every operation from it. `--examples` sets how hard."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from support import installed, shared, tone, wav
from voicebox.api.operations import Operation
from voicebox.app import RESOURCES
from voicebox.models.kokoro import KOKORO
from voicebox.models.piper import PIPER
from voicebox.models.store import ModelStore

CHECKS = (
    "not_a_server_error",
    "response_schema_conformance",
    "content_type_conformance",
    "status_code_conformance",
)
LEFT_OUT = (
    "/shutdown",
    # These wait, by contract, for what may never come.
    "/models/progress/{name}", "/models/migrate/progress", "/events/speak",
    "/backend/cuda-progress", "/backend/rocm-progress",
    # These would take away the test's models, or need one that it lacks.
    "/models/migrate", "/models/{name}", "/models/load",
)  # fmt: skip


def test_the_description_has_every_route_with_its_schemas(api):
    description = api.ok("GET", "/openapi.json")
    described = {(path, method) for path, item in description["paths"].items() for method in item}
    routes = [route for resource in RESOURCES for route in resource.ROUTES]
    operations = [route for route in routes if isinstance(route, Operation)]
    assert described == {(route.path_format, route.method.lower()) for route in operations}
    schemas = description["components"]["schemas"]
    assert schemas["GenerateIn"]["properties"]["speed"]["maximum"] == 4
    assert schemas["SampleIn"]["properties"]["file"]["format"] == "binary"
    assert "profile_name" in schemas["HistoryItem"]["required"]


def test_every_route_of_the_contract_is_described(api):
    def shape(method, path):
        return method.lower(), re.sub("{.*?}", "{}", path)

    rows = re.findall(r"(?m)^\| (`[A-Z]+ /.*?) \|", shared("voicebox-api.md").read_text())
    wanted = {shape(*route) for row in rows for route in re.findall(r"`([A-Z]+) (\S+)`", row)}
    paths = api.ok("GET", "/openapi.json")["paths"]
    assert len(wanted) == 118
    assert wanted <= {shape(method, path) for path in paths for method in paths[path]}


@pytest.mark.frozen
def test_the_description_is_a_page_that_needs_no_other_server(api):
    page = api.http.get("/docs").text
    assert page == api.http.get("/redoc").text and "//" not in page
    for name in re.findall(r'"(docs/.*?)"', page):
        assert len(api.http.get(f"/{name}").content) > 100_000
    assert api.http.get("/docs/..%2f__init__.py").status_code == 404


@pytest.mark.frozen
@pytest.mark.usefixtures("executable")
def test_schemathesis_finds_no_server_error(start_api, hub, tmp_path, request):
    store = ModelStore(tmp_path / "models")
    for engine in (KOKORO, PIPER):
        snapshot = store.snapshot(engine.model(None))
        shutil.copytree(installed(engine), snapshot, copy_function=os.symlink)
    hub.offer(PIPER.model(None), "voices.json", json.dumps({PIPER.default_preset: {}}).encode())
    api = start_api(HF_ENDPOINT=hub.url, VOICEBOX_MODELS_DIR=store.root)

    # Random ids would meet nothing but 404.
    def ids():
        profile_id = api.profile(default_engine="dummy")
        sample_id = api.upload(profile_id, wav(tone(3))).json()["id"]
        entry = api.ok("POST", "/pronunciations", json={"word": profile_id, "spoken": "a"})
        spoken, story = api.finish(profile_id), api.ok("POST", "/stories", json={"name": "S"})["id"]
        item = api.ok(
            "POST", f"/stories/{story}/items", json={"generation_id": api.finish(profile_id)}
        )
        named = {"name": profile_id, "effects_chain": []}
        return {
            "^/(history|audio|generate|generations|effects/preview)/": spoken,
            "^/stories/[^/]*(/[^/]*|/items/[a-z]*)?$": story,
            "^/stories/.*item_id": f'{story}"\nparameters.item_id = "{item["id"]}',
            "^/effects/presets/": api.ok("POST", "/effects/presets", json=named)["id"],
            "^/channels/": api.ok("POST", "/channels", json=named)["id"],
            "^/(profiles/)?samples/": sample_id,
            "^/profiles/[{]": profile_id,
            "^/pronunciations/": entry["id"],
        }

    sections = [
        f'include-path-regex = "{paths}"\n{method}-method = "DELETE"\nparameters.id = "{id}"'
        for method in ("include", "exclude")
        for paths, id in ids().items()
    ]
    speaker = f'parameters."body.profile_id" = "{api.preset()}"'
    sections.append(f'include-path-regex = "^/generate(/stream)?$"\n{speaker}')
    (tmp_path / "schemathesis.toml").write_text("".join(f"[[operations]]\n{s}\n" for s in sections))
    result = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{api.http.base_url}/openapi.json"),
            f"--checks={','.join(CHECKS)}",
            f"--max-examples={request.config.getoption('--examples')}",
            *(f"--exclude-path={path}" for path in LEFT_OUT),
            *("--seed=1", "--generation-database=none", "--request-timeout=120", "--no-color"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    print(result.stdout, result.stderr)
    assert result.returncode == 0
    assert api.ok("GET", "/history")["total"] > 2, "No generated request got as far as a job"
