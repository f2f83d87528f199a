import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

import support
from sandbox import open_sandbox
from stand_in_hub import StandInHub
from stand_ins.inputs import TRANSCRIPT, recording
from stand_ins.models import fill
from support import Api, serving, wav
from voicebox.utterance import Recording, Voice

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--binary", type=Path, help="test this executable in place of the source")
    parser.addoption("--kills", type=int, default=10, help="how often test_kills kills the server")
    parser.addoption("--examples", type=int, default=15, help="of each operation, for test_openapi")
    parser.addoption(
        "--installed",
        type=lambda text: set(text.split()),
        help="the contract suite uses no stand-ins, and only these engines if any are named",
    )


def pytest_configure(config):
    if binary := config.getoption("--binary"):
        support.PROGRAM = binary.absolute()


@pytest.fixture
def executable(request):
    if not request.config.getoption("--binary"):
        pytest.skip("needs --binary")
    return support.PROGRAM


@pytest.fixture
def sandbox(tmp_path):
    with open_sandbox(tmp_path, "--mount") as sandbox:
        yield sandbox


@pytest.fixture
def island(tmp_path):
    """A sandbox with a network of its own, which leads nowhere."""
    with open_sandbox(tmp_path, "--net") as sandbox:
        sandbox.run("ip", "link", "set", "lo", "up")
        yield sandbox


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """One server for all the tests that leave it running."""
    with serving(Api(tmp_path_factory.mktemp("server"))) as api:
        yield api


@pytest.fixture(scope="session")
def stand_in_models(tmp_path_factory):
    """A models folder with a stand-in for every model that can have one."""
    fill(folder := tmp_path_factory.mktemp("models"), even_if_installed=True)
    return folder


@pytest.fixture
def cloned(tmp_path):
    """A voice for an engine in this process."""
    (tmp_path / "sample.wav").write_bytes(wav(recording(3)))
    return Voice(recordings=(Recording(str(tmp_path / "sample.wav"), TRANSCRIPT),))


@pytest.fixture
def start_api(tmp_path):
    """Starts servers of the test's own, all on one data folder."""
    with ExitStack() as stack:
        yield lambda **variables: stack.enter_context(serving(Api(tmp_path, **variables)))


@pytest.fixture
def hub():
    with StandInHub() as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.flowing.set()
        hub.shutdown()
