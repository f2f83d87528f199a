"""What the server acknowledged survives SIGKILL at any moment. `--kills` sets how many."""

import os
import random
import signal
import ssl
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import httpx
import pytest

from gate import RowFailure
from gate.server import wait_until
from stress.folder import check_rows_and_files, stored_files
from stress.user import User
from support import Api, has_ended

USERS = 4
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def work_until_cut_off(user, url, is_dying):
    user.http = httpx.Client(base_url=url, timeout=60, verify=NO_CERTIFICATES)
    with user.http:
        try:
            while True:
                user.act()
        except (httpx.TransportError, RowFailure):
            if not is_dying.is_set():
                raise


def kill(api, chance):
    pid, family = api.server.process.pid, api.family()
    manner = chance.choice(["group", "process", "desktop"])
    if manner == "desktop":
        os.killpg(pid, signal.SIGTERM)
        time.sleep(0.1)
    (os.kill if manner == "process" else os.killpg)(pid, signal.SIGKILL)
    assert wait_until(lambda: all(map(has_ended, family)), 30)
    api.server.process.wait()


def wait_for_a_random_moment(api, chance):
    if chance.random() < 0.7:
        # A fresh server takes a second to finish its first job; most kills should come after that.
        before = set(api.server.data_dir.glob("generations/*.wav"))
        assert wait_until(lambda: set(api.server.data_dir.glob("generations/*.wav")) - before, 60)
    time.sleep(chance.uniform(0, 1))


@pytest.mark.frozen
@pytest.mark.usefixtures("executable")
def test_random_kills_under_load_lose_nothing(start_api, tmp_path, request):
    # The users order faster than a server that is killed so often can speak.
    start_api = partial(start_api, VOICEBOX_MAX_QUEUE=10_000)
    chance, api, whole, seen = random.Random(4), start_api(), set(), Counter()
    data, voices = api.server.data_dir, [("dummy", api.preset())]
    users = [User(seed, voices) for seed in range(USERS)]
    for _ in range(request.config.getoption("--kills")):
        with ThreadPoolExecutor(USERS) as pool:
            url, is_dying = api.http.base_url, Event()
            load = [pool.submit(work_until_cut_off, user, url, is_dying) for user in users]
            try:
                wait_for_a_random_moment(api, chance)
            finally:
                is_dying.set()
                kill(api, chance)
        for work in load:
            work.result()
        loose = check_rows_and_files(data, whole)
        seen["kills that left a file without a row"] += bool(loose)
        if chance.random() < 0.2:
            starting = Api(tmp_path)
            time.sleep(chance.uniform(0, 0.7))
            kill(starting, chance)
            seen["further kills during start-up"] += 1
        api = start_api()
        assert not loose & stored_files(data)

    for user in users:
        user.http = api.http
        user.check_promises()
        user.check_orders(after_kills=True)
        seen += user.done
    assert wait_until(lambda: not check_rows_and_files(data, whole), 30)
    assert seen["generate"] and seen["add_profile"] and seen["delete_generation"]
    print(dict(seen))
