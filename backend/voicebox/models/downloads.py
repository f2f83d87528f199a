"""Downloads in the background: one for each model, shared by all who wait for it."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from voicebox.clock import now
from voicebox.errors import DownloadFailed
from voicebox.models.catalogue import LISTED_MODELS
from voicebox.models.entries import Model
from voicebox.models.progress import Progress
from voicebox.models.store import ModelStore
from voicebox.watched import Watched

REPLAY_SECONDS = 2
CANCELLED = "Download cancelled"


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
        from voicebox.models import fetching, hub  # httpx is too slow to import at start-up.

        watched = self._progress[model.name]
        try:
            await self.unpaused.wait()
            total = await fetching.fetch_missing(self.store, model, files, watched)
        except Exception as error:  # Whatever the cause, those who wait must hear of the end.
            message = f"Could not download {model.display_name}: {hub.cause_of(error)}"
            file = error.name if isinstance(error, hub.FileFailed) else None
            if file:
                message += f". To supply it by hand, put it at {self.store.snapshot(model) / file}"
            watched.set(Progress("error", error=message))
            return Failure(message, file)
        watched.set(Progress("complete", total, total))
        return None
