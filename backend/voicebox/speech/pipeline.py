"""From a script to a stream of audio. Every interface speaks through here."""

import asyncio
import secrets
from asyncio import to_thread
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from voicebox.errors import EngineFailed
from voicebox.folders import Folders
from voicebox.models.downloads import Downloads
from voicebox.models.store import ModelStore
from voicebox.speech.piece import Piece
from voicebox.speech.saved_takes import SavedTakes
from voicebox.speech.script import Script
from voicebox.speech.turns import Claim, Turns
from voicebox.text.chunks import Chunk
from voicebox.utterance import Take, Utterance
from voicebox.worker.client import Worker
from voicebox.worker.pool import Workers

if TYPE_CHECKING:
    from voicebox.speech.mastering import Mastering

SILENT_BELOW = 1e-3
# The engine works this far ahead of whoever takes the audio, and then waits for them.
TAKES_AHEAD = 2

T = TypeVar("T")
Takes = asyncio.Queue[tuple[Chunk, Take] | Exception | None]


class Pipeline:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self.store = ModelStore(folders.models)
        self.downloads = Downloads(self.store)
        self.workers = Workers()
        self._turns = Turns()

    def is_ready(self, script: Script) -> bool:
        model = script.model
        return self.workers.is_loaded(model.name) and not self.store.missing(
            model, script.voice.files
        )

    async def download(self, script: Script) -> None:
        await self.downloads.ensure(script.model, script.voice.files + script.model.files)

    async def load(self, script: Script) -> None:
        await self.download(script)
        await self._worker(script)

    async def speak(
        self, script: Script, live: bool = False, saved: SavedTakes | None = None
    ) -> AsyncGenerator[Piece, None]:
        """`live` is for a listener who is waiting. Closing the generator stops the engine."""
        takes: Takes = asyncio.Queue(TAKES_AHEAD)
        recording = asyncio.create_task(self._record(script, live, saved, takes))
        try:
            mastering = None
            new_mastering = await to_thread(_import_mastering)
            while made := await takes.get():
                if isinstance(made, Exception):
                    raise made
                chunk, take = made
                stretch = script.plan.speed / _engine_speed(script)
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
        await self.workers.close()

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

    async def _take(self, script: Script, utterance: Utterance) -> Take:
        worker = await self._worker(script)
        async with aclosing(worker.speak(utterance)) as spoken:
            parts = [part async for part in spoken]
        peak = np.max([np.abs(part.audio.samples).max(initial=0) for part in parts], initial=0)
        if not SILENT_BELOW < peak < np.inf:
            raise EngineFailed(f"{script.engine.name} made no sound for {utterance.text[:60]!r}")
        return Take.join(parts)

    async def _worker(self, script: Script) -> Worker:
        model = script.model
        if not self.workers.is_loaded(model.name):
            asyncio.get_running_loop().run_in_executor(None, _import_mastering)
        cache = self._folders.converted(model.name, model.revision)
        module = script.engine.require_module()
        return await self.workers.get(model.name, module, self.store.snapshot(model), cache)


def _import_mastering() -> "type[Mastering]":
    """SciPy takes a second to import: too long for start-up, but free beside a model's load."""
    from voicebox.speech.mastering import Mastering

    return Mastering


def _next(items: Iterator[T]) -> T | None:
    return next(items, None)


def _engine_speed(script: Script) -> float:
    slowest, fastest = script.engine.own_speeds
    return min(max(script.plan.speed, slowest), fastest)
