"""Downloads in the background: one for each model, shared by all who wait for it."""

import asyncio
import logging
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace

import httpx
from filelock import AsyncFileLock

from voicebox import MB
from voicebox.clock import now
from voicebox.errors import DownloadFailed
from voicebox.models import hub
from voicebox.models.catalogue import LISTED_MODELS
from voicebox.models.entries import Model
from voicebox.models.progress import Progress, Reporter
from voicebox.models.store import ModelStore
from voicebox.watched import Watched

REPLAY_SECONDS = 2
CANCELLED = "Download cancelled"
# A download must leave room for whatever else writes to the disk.
SPARE_BYTES = 50 * MB

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    message: str
    file: str | None = None  # The one file that it is about, if the hub itself works.


class Downloads:
    def __init__(self, store: ModelStore) -> None:
        self.store = store
        self._tasks: dict[str, asyncio.Task[Failure | None]] = {}
        self._progress = defaultdict[str, Watched[Progress | None]](lambda: Watched(None))
        self._progress.update({model.name: Watched(None) for model in LISTED_MODELS})
        self._requested: set[str] = set()
        self._started: dict[str, str] = {}  # Of those that run or have failed, by name: when.
        self.unpaused = asyncio.Event()
        self.unpaused.set()

    def tasks(self) -> list[tuple[str, str, Progress]]:
        """The name, start and progress of each that is running, or has failed and not been seen."""
        states = ((name, at, self._progress[name].value) for name, at in self._started.items())
        return [
            (name, at, state) for name, at, state in states if state and state.status != "complete"
        ]

    def forget_failures(self) -> None:
        self._started = {n: at for n, at in self._started.items() if not self._tasks[n].done()}

    def is_running(self, model: Model) -> bool:
        return model.name in self._tasks and not self._tasks[model.name].done()

    def request(self, model: Model) -> None:
        """Starts fetching whatever the model lacks, unless it is already downloading."""
        if not self.is_running(model):
            self._start(model, model.files + model.voice_files + model.likely_files)
        self._requested.add(model.name)

    async def ensure(self, model: Model, needed: Sequence[str]) -> None:
        """Returns once `needed` is on disk. Cancelling the wait leaves the download running."""
        while missing := self.store.missing(model, needed):
            if not self.is_running(model):
                # A first use brings the other voices too, so that they all work offline afterwards.
                others = model.voice_files if self.store.missing(model, model.files) else ()
                self._start(model, [*needed, *others])
            await asyncio.wait([task := self._tasks[model.name]])
            failure = Failure(CANCELLED) if task.cancelled() else task.result()
            # Those who waited for one download share its failure, unless it was another's file.
            concerns_us = failure and failure.file in (None, *missing)
            if failure and concerns_us and self.store.missing(model, needed):
                raise DownloadFailed(failure.message)

    async def cancel(self, name: str) -> None:
        self._requested.discard(name)
        self._started.pop(name, None)
        if (task := self._tasks.get(name)) and task.cancel():
            self._progress[name].set(Progress("error", error=CANCELLED))
            await asyncio.wait([task])

    async def follow(self, name: str) -> AsyncIterator[Progress]:
        """Progress until a download ends. With none running, it waits for the next."""
        watched = self._progress.get(name) or Watched[Progress | None](None)
        past = watched.value
        # A client that asked for a download may subscribe just after a quick one has ended.
        awaited = past and name in self._requested and past.age_seconds < REPLAY_SECONDS
        if awaited or (past and past.status == "downloading"):
            past = None
        async for progress in watched.follow():
            if progress is not None and progress is not past:
                yield progress
                if progress.status != "downloading":
                    return

    async def close(self) -> None:
        for name in list(self._tasks):
            await self.cancel(name)

    def _start(self, model: Model, files: Sequence[str]) -> None:
        self._requested.discard(model.name)
        self._started[model.name] = now()
        self._progress[model.name].set(Progress("downloading"))
        self._tasks[model.name] = asyncio.create_task(self._download(model, files))

    async def _download(self, model: Model, files: Sequence[str]) -> Failure | None:
        watched = self._progress[model.name]
        try:
            await self.unpaused.wait()
            total = await self._fetch_missing(model, files)
        except Exception as error:  # Whatever the cause, those who wait must hear of the end.
            message = f"Could not download {model.display_name}: {hub.cause_of(error)}"
            file = error.name if isinstance(error, hub.FileFailed) else None
            if file:
                message += f". To supply it by hand, put it at {self.store.snapshot(model) / file}"
            watched.set(Progress("error", error=message))
            return Failure(message, file)
        watched.set(Progress("complete", total, total))
        return None

    async def _fetch_missing(self, model: Model, files: Sequence[str]) -> int:
        if not self.store.missing(model, files):
            return 0
        scratch = self.store.repository(model) / "blobs"
        scratch.mkdir(parents=True, exist_ok=True)
        # Another process, such as the `say` command, may be fetching the same model.
        async with (
            AsyncFileLock(scratch / "voicebox.lock"),
            await asyncio.to_thread(hub.connect) as client,
        ):
            names = self.store.missing(model, dict.fromkeys(files))
            remotes, refusal = await _describe_all(client, model, names)
            progress = Progress("downloading", total=sum(remote.size for remote in remotes))
            if remotes:
                self._check_space(model, remotes)
                log.info("Downloading %s (%.0f MB)", model.display_name, progress.total / MB)
                if model.notice:
                    log.info(model.notice)
            for remote in remotes:
                progress = replace(progress, filename=remote.name)
                partial = self.store.partial(model, remote.name)
                report = Reporter(self._progress[model.name], progress)
                await hub.fetch(client, remote, partial, report)
                target = self.store.snapshot(model) / remote.name
                target.parent.mkdir(parents=True, exist_ok=True)
                partial.replace(target)
                progress = replace(progress, current=progress.current + remote.size)
        if refusal:
            raise refusal
        return progress.total

    def _check_space(self, model: Model, remotes: list[hub.RemoteFile]) -> None:
        held = sum(hub.held_bytes(self.store.partial(model, remote.name)) for remote in remotes)
        needed = sum(remote.size for remote in remotes) - held + SPARE_BYTES
        free = shutil.disk_usage(self.store.repository(model)).free
        if free < needed:
            raise DownloadFailed(
                f"not enough disk space: it needs {needed / MB:.0f} MB in {self.store.root}, "
                f"and {free / MB:.0f} MB are free"
            )


async def _describe_all(
    client: httpx.AsyncClient, model: Model, names: list[str]
) -> tuple[list[hub.RemoteFile], hub.FileFailed | None]:
    """The files before the first that the hub refuses. Those needed most come first."""
    remotes = []
    try:
        for name in names:
            remotes.append(await hub.describe(client, model.address(name), name))
    except hub.FileFailed as refusal:
        return remotes, refusal
    return remotes, None
