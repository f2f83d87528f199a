"""A large library through the executable: history, search, start-up and a two-hour story."""

import argparse
import random
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import httpx
import psutil
from texts import PARAGRAPHS, SENTENCES

from gate.client import checked
from gate.options import add_binary, find_binary
from gate.server import Server, running
from voicebox.exchange.recordings import insert_finished
from voicebox.library.database import new_id
from voicebox.library.library import Library
from voicebox.library.profiles import ProfileDraft
from voicebox.library.versions import new_version
from voicebox.speech.plan import Plan

GENERATIONS, PROFILES = 50_000, 5
PAGE_MS, START_RATIO, STORY_MB, HEALTH_MS = 50, 1.05, 100, 100
STORY_CLIPS, CLIP_WORDS = 120, 200  # The dummy says a minute of them.
ROUNDS = 9
MB = 2**20


def fill(data: Path) -> str:
    """Texts of about 280 characters, a few of thousands. Returns one profile's id."""
    chance, words = random.Random(0), " ".join([*SENTENCES, *PARAGRAPHS]).split()
    (data / "generations").mkdir(parents=True)
    settings = Plan.model_validate({"text": "", "language": "en", "engine": "kokoro"})
    with closing(Library(data)) as library, library.database.transaction() as connection:
        drafts = (
            ProfileDraft(name=str(n), language="en", voice_type="cloned") for n in range(PROFILES)
        )
        owners = [library.profiles.create(draft).id for draft in drafts]
        for _ in range(GENERATIONS):
            text = " ".join(chance.choices(words, k=1 + int(chance.lognormvariate(3.35, 1.1))))
            row = {"id": (name := new_id()), "profile_id": chance.choice(owners), "text": text}
            version = new_version(connection, name, "take", f"generations/{name}.wav", 1)
            insert_finished(
                connection, row | {"settings": settings.model_dump(exclude={"text"})}, [version]
            )
            for extension in ("wav", "jsonl"):
                (data / f"generations/{name}.{extension}").touch()
    return owners[0]


def milliseconds(work: Callable[[], httpx.Response]) -> float:
    started = time.perf_counter()
    checked(work())
    return 1000 * (time.perf_counter() - started)


def check_history(server: Server, profile_id: str) -> bool:
    searches = ("e", "z", "eq", "e ", "th", "the", "lighthouse", "of the", "not in any of them")
    queries = ["", "limit=100", "offset=49900", f"profile_id={profile_id}"]
    queries += [*(f"search={text}" for text in searches), f"search=the&profile_id={profile_id}"]
    slowest = 0.0
    for query in queries:
        request = partial(server.client.get, f"/history?{query}")
        median = statistics.median(milliseconds(request) for _ in range(ROUNDS))
        print(f"/history?{query.replace(profile_id, 'ID')}: {median:.1f} ms")
        slowest = max(slowest, median)
    newest = server.client.get("/history").json()["items"][0]["id"]
    print(
        f"Deleting one: {milliseconds(partial(server.client.delete, f'/history/{newest}')):.1f} ms"
    )
    return slowest <= PAGE_MS


def check_start(binary: Path, empty: Path, full: Path) -> bool:
    def seconds(scratch: Path) -> float:
        started = time.perf_counter()
        with running(binary, scratch):
            return time.perf_counter() - started

    rounds = [(seconds(empty), seconds(full)) for _ in range(ROUNDS)]
    none, many = (statistics.median(column) for column in zip(*rounds, strict=True))
    print(f"Start-up: {none:.3f} s with none, {many:.3f} s with {GENERATIONS:,}")
    return bool(many <= START_RATIO * none)


@contextmanager
def watched(server: Server) -> Iterator[list[tuple[float, float]]]:
    """The server's megabytes, and the milliseconds of /health, again and again."""
    own, done = psutil.Process(server.process.pid).children()[0], threading.Event()
    readings: list[tuple[float, float]] = []

    def watch() -> None:
        while not done.wait(0.01):
            health = milliseconds(partial(server.client.get, "/health"))
            readings.append((own.memory_info().rss / MB, health))

    (watcher := threading.Thread(target=watch)).start()
    yield readings
    done.set()
    watcher.join()


def check_story(server: Server) -> bool:
    def post(path: str, **fields: object) -> str:
        return str(checked(server.client.post(path, json=fields)).json()["id"])

    voice = post(
        "/profiles", name="D", voice_type="preset", preset_engine="dummy", preset_voice_id="one"
    )
    spoken = post("/generate", profile_id=voice, text="word " * CLIP_WORDS)
    server.client.get(f"/generate/{spoken}/status")
    story = f"/stories/{post('/stories', name='Long')}"
    item = post(f"{story}/items", generation_id=spoken)
    for _ in range(STORY_CLIPS - 1):
        item = post(f"{story}/items/{item}/duplicate")
    started = time.perf_counter()
    with watched(server) as readings, server.client.stream("GET", f"{story}/export-audio") as wav:
        hours = sum(map(len, wav.iter_bytes())) / 48_000 / 3600
    growth = max(memory for memory, _ in readings) - readings[0][0]
    health = max(waited for _, waited in readings)
    print(
        f"A story of {hours:.2f} h: {time.perf_counter() - started:.1f} s, {growth:.0f} MB more "
        f"memory, /health within {health:.0f} ms"
    )
    return hours >= 2 and growth <= STORY_MB and health <= HEALTH_MS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_binary(parser)
    binary = find_binary(parser.parse_args())
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryDirectory() as full:
        profile_id = fill(Path(full, "data"))
        with running(binary, Path(full)) as server:
            results = [check_history(server, profile_id), check_story(server)]
        results.append(check_start(binary, Path(empty), Path(full)))
    print("Passed" if all(results) else "FAILED")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
