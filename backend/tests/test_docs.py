"""The docs' links lead somewhere, and their examples run. A block marked `untested` is left out."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from stand_ins.inputs import TRANSCRIPT, recording
from stand_ins.models import fill
from support import ROOT, Api, environment, installed, serving, wav
from voicebox.models.kokoro import KOKORO
from voicebox.models.whisper import DEFAULT_WHISPER

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?ms)^```(sh|python)\n(.*?)^```")
ADDRESS = re.compile(r"(http://)?(127\.0\.0\.1|localhost):8000")
# A refusal must fail the example, though curl itself has done its job.
PRELUDE = 'set -euo pipefail\ncurl() { command curl --fail-with-body --show-error "$@"; }\n'


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?ms)^```.*?^```", "", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


@pytest.fixture(scope="module")
def reader(request, tmp_path_factory):
    """A running server, and a folder and an environment with what the examples speak of."""
    if not (binary := request.config.getoption("--binary")):
        pytest.skip("needs --binary")
    installed(KOKORO), installed(DEFAULT_WHISPER)
    fill((folder := tmp_path_factory.mktemp("docs")) / "models")
    with serving(Api(folder, VOICEBOX_MODELS_DIR=folder / "models")) as api:
        profile_id = api.profile(name="Me")
        api.upload(profile_id, wav(recording(7)), text=f"{TRANSCRIPT} {TRANSCRIPT}")
        spoken = api.finish(api.preset("kokoro", "af_heart"), "Good morning, everyone.")
        (folder / "meeting.m4a").write_bytes(api.http.get(f"/audio/{spoken}?format=m4a").content)
        (folder / "notes.md").write_text("# Notes\n\nShort ones.")
        (folder / "book.txt").write_text("Chapter 1\n\nThe end.")
        (folder / "bin").mkdir()
        (folder / "bin/voicebox-server").symlink_to(binary.absolute())
        variables = environment(
            PATH=f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            VOICEBOX_DATA_DIR=api.server.data_dir,
            VOICEBOX_MODELS_DIR=folder / "models",
            api=api.http.base_url,
            profile=profile_id,
        )
        yield api, folder, variables


@pytest.mark.frozen
@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_examples(reader):
    api, folder, variables = reader
    ran = 0
    for page in PAGES:
        for language, code in BLOCK.findall(ADDRESS.sub(str(api.http.base_url), page.read_text())):
            command = (
                ["bash", "-c", PRELUDE + code] if language == "sh" else [sys.executable, "-c", code]
            )
            result = subprocess.run(command, cwd=folder, env=variables, capture_output=True)
            assert result.returncode == 0, (
                page.name,
                code,
                result.stdout[-500:],
                result.stderr[-900:],
            )
            ran += 1
    for item in api.ok("GET", "/history")["items"]:
        assert api.outcome(item["id"])["status"] == "completed", item
    assert ran > 12
