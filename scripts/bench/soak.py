"""Many clients at once, with cancels and disconnects, on the executable and its real engines."""

import argparse
import multiprocessing
import ssl
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from multiprocessing.connection import Connection
from pathlib import Path

import httpx
import numpy as np
import psutil

from gate import client
from gate.options import add_binary, find_binary
from gate.server import HOST, Server, running
from stress.folder import check_rows_and_files
from stress.user import PATIENCE_SECONDS, User
from voicebox.models.dummy import DUMMY
from voicebox.models.kokoro import KOKORO
from voicebox.models.piper import PIPER

SHARES = ((DUMMY, 6), (KOKORO, 2), (PIPER, 2))
HEALTH_P99_MS = 50
# Of the peak in the last quarter of the run, to that in the second. The first warms up.
MEMORY_GROWTH = 1.1
PROBE_SECONDS = 0.02
MB = 2**20


@dataclass(frozen=True)
class Probe:
    health_ms: float
    server_mb: float
    workers_mb: float


def probe(port: int, pid: int, channel: Connection) -> None:
    """In a process of its own, so that the clients' threads do not delay its clock."""
    connection, launcher, probes = HTTPConnection(HOST, port), psutil.Process(pid), []
    server = [p for p in (launcher, *launcher.children()) if "--port" in p.cmdline()][-1]
    channel.send("ready")
    while not channel.poll(PROBE_SECONDS):
        started = time.perf_counter()
        connection.request("GET", "/health")
        response = connection.getresponse()
        assert response.status == 200 and response.read()
        elapsed = time.perf_counter() - started
        with suppress(psutil.NoSuchProcess):
            workers = [p for p in server.children() if "worker" in p.cmdline()]
            workers_mb = sum(worker.memory_info().rss for worker in workers) / MB
        probes.append(Probe(1000 * elapsed, server.memory_info().rss / MB, workers_mb))
    channel.send(probes)


def make_users(server: Server, count: int, statuses: Counter[int]) -> list[User]:
    voices = []
    for engine, share in SHARES:
        profile_id = client.create_preset_profile(
            server.client, engine.name, engine.default_preset or ""
        )
        voices += [(engine.name, profile_id)] * share
    users, no_certificates = (
        [User(seed, voices) for seed in range(count)],
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
    for user in users:
        user.http = httpx.Client(
            base_url=server.client.base_url,
            timeout=PATIENCE_SECONDS,
            verify=no_certificates,
            trust_env=False,
            event_hooks={"response": [lambda response: statuses.update([response.status_code])]},
        )
    return users


def soak(server: Server, requests: int, clients: int) -> bool:
    statuses, tickets = Counter[int](), iter(range(requests))
    users = make_users(server, clients, statuses)

    def work(user: User) -> None:
        for _ in tickets:
            user.act()
        user.check_orders(after_kills=False)
        user.check_promises()

    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(
        target=probe, args=(server.port, server.process.pid, theirs), daemon=True
    ).start()
    theirs.close()
    ours.recv()
    started = time.monotonic()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(work, users))
    ours.send("stop")
    assert not check_rows_and_files(server.data_dir, set()), "A file belongs to no row"
    done = sum((user.done for user in users), Counter[str]())
    seconds = time.monotonic() - started
    print(f"{done.total()} requests from {clients} clients in {seconds:.0f} s: {dict(done)}")
    print(f"Nothing is lost. Statuses, with those of the checks: {dict(statuses)}")
    return meets_targets(ours.recv()) and max(statuses) < 500


def meets_targets(probes: list[Probe]) -> bool:
    table = np.array([list(vars(probe).values()) for probe in probes])
    quarters = np.array_split(table, 4)
    print("quarter  /health p50, p99, worst (ms)  peak MB: server, workers")
    for number, quarter in enumerate(quarters, start=1):
        p50, p99, worst = np.percentile(quarter[:, 0], [50, 99, 100])
        server, workers = quarter[:, 1:].max(axis=0)
        print(f"{number:7}  {p50:11.1f} {p99:5.1f} {worst:6.1f} {server:20.0f} {workers:8.0f}")
    is_prompt = all(np.percentile(quarter[:, 0], 99) < HEALTH_P99_MS for quarter in quarters)
    growth = quarters[3][:, 1:].max(axis=0) / quarters[1][:, 1:].max(axis=0)
    return is_prompt and bool((growth <= MEMORY_GROWTH).all())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_binary(parser)
    parser.add_argument("--requests", type=int, default=1000)
    parser.add_argument("--clients", type=int, default=32)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        running(find_binary(arguments), Path(scratch)) as server,
    ):
        passed = soak(server, arguments.requests, arguments.clients)
    print("Passed" if passed else "FAILED: a target was missed")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
