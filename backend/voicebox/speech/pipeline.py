"""From a script to a stream of audio. Every interface speaks through here."""

import asyncio
import secrets
from asyncio import to_thread
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from voicebox.errors import Busy, EngineFailed
from voicebox.folders import Folders
from voicebox.models.downloads import Downloads
from voicebox.models.store import ModelStore
from voicebox.settings import Limits
from voicebox.speech.piece import Piece
from voicebox.speech.saved_takes import SavedTakes
from voicebox.speech.script import Script
from voicebox.speech.turns import Claim, Turns
from voicebox.text.chunks import Chunk
from voicebox.utterance import Take, Utterance
from voicebox.worker.pool import Loadable, Workers

if TYPE_CHECKING:
    from voicebox.speech.mastering import Mastering

SILENT_BELOW = 1e-3
# The engine works this far ahead of whoever takes the audio, and then waits for them.
TAKES_AHEAD = 2

T = TypeVar("T")
Takes = asyncio.Queue[tuple[Chunk, Take] | Exception | None]


class Pipeline:
    def __init__(self, folders: Folders, limits: Limits) -> None:
        self._folders, self._max_waiting = folders, limits.max_queue
        self.store = ModelStore(folders.models)
        self.downloads = Downloads(self.store)
        self.workers = Workers(limits)
        self._turns = Turns()

    def is_downloaded(self, script: Script) -> bool:
        return not self.store.missing(script.model, script.files)

    async def download(self, script: Script) -> None:
        await self.downloads.ensure(script.model, script.files)

    async def load(self, script: Script) -> None:
        asyncio.get_running_loop().run_in_executor(None, _import_mastering)
        await self.workers.load(self._loadable(script))

    async def speak(
        self, script: Script, live: bool = False, saved: SavedTakes | None = None
    ) -> AsyncGenerator[Piece, None]:
        """`live` is for a listener who is waiting. Closing the generator stops the engine."""
        takes: Takes = asyncio.Queue(TAKES_AHEAD)
        recording = asyncio.create_task(self._record(script, live, saved, takes))
        try:
            mastering = None
            new_mastering = await to_thread(_import_mastering)
            stretch = script.plan.speed / _engine_speed(script)
            while made := await takes.get():
                if isinstance(made, Exception):
                    raise made
                chunk, take = made
                mastering = mastering or new_mastering(script.plan, take.audio.rate, stretch)
                pieces = mastering.add(chunk, take)
                while piece := await to_thread(_next, pieces):
                    yield piece
            if mastering is None:
                raise EngineFailed("The text has nothing to speak")
            yield mastering.finish()
        finally:
            recording.cancel()
            await asyncio.wait([recording])

    async def aclose(self) -> None:
        await self.downloads.close()
        await self.workers.aclose()

    async def _record(
        self, script: Script, live: bool, saved: SavedTakes | None, takes: Takes
    ) -> None:
        plan, chunks, claim = script.plan, script.chunks(live), Claim(live)
        seed = secrets.randbits(32) if plan.seed is None else plan.seed
        speed, position, ending = _engine_speed(script), 0, None
        try:
            await self.download(script)
            while chunk := await to_thread(_next, chunks):
                utterance = Utterance(
                    chunk.spoken.text,
                    script.voice,
                    plan.language,
                    seed + position,
                    position,
                    speed,
                    plan.instruct,
                    plan.options,
                )
                if not (take := saved and saved.find(script, utterance)):
                    if live and not position:
                        self._admit_stream()
                    await self._turns.take(claim)
                    take = await self._take(script, utterance)
                    if saved:
                        await to_thread(saved.keep, script, utterance, take)
                claim.add_audio(take.audio.seconds * speed / plan.speed)
                if takes.full():
                    self._turns.leave(claim)
                await takes.put((chunk, take))
                position += 1
        except Exception as error:
            ending = error
        finally:
            self._turns.leave(claim)
        await takes.put(ending)

    def _admit_stream(self) -> None:
        """One whose listener has paused waits for no turn, and so keeps nobody out."""
        if self._turns.streams_waiting >= self._max_waiting:
            raise Busy(f"The server is busy: {self._max_waiting} streams are waiting for it")

    async def _take(self, script: Script, utterance: Utterance) -> Take:
        async with (
            self.workers.use(self._loadable(script)) as worker,
            aclosing(worker.speak(utterance)) as spoken,
        ):
            parts = [part async for part in spoken]
        peak = np.max([np.abs(part.audio.samples).max(initial=0) for part in parts], initial=0)
        if not SILENT_BELOW < peak < np.inf:
            raise EngineFailed(f"{script.engine.name} made no sound for {utterance.text[:60]!r}")
        return Take.join(parts)

    def _loadable(self, script: Script) -> Loadable:
        model, module = script.model, script.engine.require_module()
        cache = self._folders.converted(model.name, model.revision)
        return Loadable(model.name, module, self.store.snapshot(model), cache, model.memory_mb)


def _import_mastering() -> "type[Mastering]":
    """SciPy takes a second to import: too long for start-up, but free beside a model's load."""
    from voicebox.speech.mastering import Mastering

    return Mastering


def _next(items: Iterator[T]) -> T | None:
    return next(items, None)


def _engine_speed(script: Script) -> float:
    slowest, fastest = script.engine.own_speeds
    return min(max(script.plan.speed, slowest), fastest)
