import threading
from contextlib import ExitStack

import pytest
from hypothesis import settings

from stand_in_hub import StandInHub
from support import Api

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _start(stack, folder, **variables):
    api = Api(folder, **variables)
    stack.callback(api.server.stop)
    api.server.wait_until_healthy()
    return api


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """One server for all the tests that leave it running."""
    with ExitStack() as stack:
        yield _start(stack, tmp_path_factory.mktemp("server"))


@pytest.fixture
def start_api(tmp_path):
    """Starts servers of the test's own, all on one data folder."""
    with ExitStack() as stack:
        yield lambda **variables: _start(stack, tmp_path, **variables)


@pytest.fixture
def hub():
    with StandInHub() as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.flowing.set()
        hub.shutdown()
