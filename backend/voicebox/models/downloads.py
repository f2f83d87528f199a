"""Downloads in the background: one for each model, shared by all who wait for it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

import httpx
from filelock import AsyncFileLock

from voicebox.errors import DownloadFailed
from voicebox.models import hub
from voicebox.models.catalogue import LISTED_MODELS
from voicebox.models.entries import Model
from voicebox.models.progress import Progress, Reporter
from voicebox.models.store import ModelStore
from voicebox.watched import Watched

REPLAY_SECONDS = 2
CANCELLED = "Download cancelled"

log = logging.getLogger(__name__)


class Downloads:
    def __init__(self, store: ModelStore) -> None:
        self.store = store
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._progress = {model.name: Watched[Progress | None](None) for model in LISTED_MODELS}
        self._requested: set[str] = set()

    def is_running(self, model: Model) -> bool:
        return model.name in self._tasks and not self._tasks[model.name].done()

    def request(self, model: Model) -> None:
        """Starts fetching whatever the model lacks, unless it is already downloading."""
        if not self.is_running(model):
            self._start(model, model.files + model.voice_files)
        self._requested.add(model.name)

    async def ensure(self, model: Model, needed: Sequence[str]) -> None:
        """Returns once `needed` is on disk. Cancelling the wait leaves the download running."""
        while self.store.missing(model, needed) and self.is_running(model):
            await asyncio.wait([self._tasks[model.name]])
            if (ended := self._progress[model.name].value) and ended.error == CANCELLED:
                raise DownloadFailed(CANCELLED)
        if not self.store.missing(model, needed):
            return
        # A first use brings the other voices too, so that they all work offline afterwards.
        others = model.voice_files if self.store.missing(model, model.files) else ()
        self._start(model, [*needed, *others])
        await asyncio.wait([self._tasks[model.name]])
        if self.store.missing(model, needed):
            ended = self._progress[model.name].value
            raise DownloadFailed((ended and ended.error) or CANCELLED)

    async def cancel(self, name: str) -> None:
        self._requested.discard(name)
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
        self._progress[model.name].set(Progress("downloading"))
        self._tasks[model.name] = asyncio.create_task(self._download(model, files))

    async def _download(self, model: Model, files: Sequence[str]) -> None:
        watched = self._progress[model.name]
        try:
            total = await self._fetch_missing(model, files)
        except Exception as error:  # Whatever the cause, those who wait must hear of the end.
            message = f"Could not download {model.display_name}: {_cause(error)}"
            watched.set(Progress("error", error=message))
        else:
            watched.set(Progress("complete", total, total))

    async def _fetch_missing(self, model: Model, files: Sequence[str]) -> int:
        if not self.store.missing(model, files):
            return 0
        scratch = self.store.repository(model) / "blobs"
        scratch.mkdir(parents=True, exist_ok=True)
        # Another process, such as the `say` command, may be fetching the same model.
        async with AsyncFileLock(scratch / "voicebox.lock"), hub.connect() as client:
            names = self.store.missing(model, dict.fromkeys(files))
            remotes, refusal = await _describe_all(client, model, names)
            progress = Progress("downloading", total=sum(remote.size for remote in remotes))
            if remotes:
                log.info("Downloading %s (%.0f MB)", model.display_name, progress.total / 2**20)
            for remote in remotes:
                progress = replace(progress, filename=remote.name)
                partial = scratch / f"{model.revision}--{remote.name}.incomplete".replace("/", "--")
                report = Reporter(self._progress[model.name], progress)
                await hub.fetch(client, remote, partial, report)
                target = self.store.snapshot(model) / remote.name
                target.parent.mkdir(parents=True, exist_ok=True)
                partial.replace(target)
                progress = replace(progress, current=progress.current + remote.size)
        if refusal:
            raise refusal
        return progress.total


async def _describe_all(
    client: httpx.AsyncClient, model: Model, names: list[str]
) -> tuple[list[hub.RemoteFile], DownloadFailed | None]:
    """The files before the first that the hub refuses. Those needed most come first."""
    remotes = []
    try:
        for name in names:
            remotes.append(await hub.describe(client, model, name))
    except DownloadFailed as refusal:
        return remotes, refusal
    return remotes, None


def _cause(error: Exception) -> str:
    if isinstance(error, httpx.TimeoutException):
        return "the hub stopped answering"
    if isinstance(error, httpx.ConnectError):
        return f"the hub cannot be reached ({error})"
    return str(error) or type(error).__name__
