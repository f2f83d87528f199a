"""From a script to a stream of audio. Every interface speaks through here."""

import asyncio
import secrets
from asyncio import to_thread
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from voicebox.chains import enabled
from voicebox.errors import Busy, EngineFailed
from voicebox.folders import Folders
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Model
from voicebox.models.store import ModelStore
from voicebox.settings import Limits
from voicebox.speech.effects import through_effects
from voicebox.speech.handover import Handover
from voicebox.speech.piece import Piece
from voicebox.speech.recorder import is_running_out, record
from voicebox.speech.saved_takes import SavedTakes
from voicebox.speech.script import Script
from voicebox.speech.turns import Claim, Turns
from voicebox.text.chunks import Chunk
from voicebox.utterance import Take, Utterance, Voice
from voicebox.worker.pool import Loadable, Workers

if TYPE_CHECKING:
    from voicebox.speech.mastering import Mastering

T = TypeVar("T")


class Pipeline:
    def __init__(self, folders: Folders, limits: Limits) -> None:
        self._folders, self._max_waiting = folders, limits.max_queue
        self.store = ModelStore(folders.models)
        self.downloads = Downloads(self.store)
        self.workers = Workers(limits)
        self.turns = Turns()
        # An engine holds one unfinished fit.
        self._fitting = asyncio.Lock()
        self._fitted: dict[Voice, int | None] = {}  # With the state of its folder.

    def is_downloaded(self, script: Script) -> bool:
        return not self.store.missing(script.model, script.files)

    async def download(self, script: Script) -> None:
        await self.downloads.ensure(script.model, script.files)

    async def load(self, script: Script) -> None:
        asyncio.get_running_loop().run_in_executor(None, _import_mastering)
        await self.workers.load(self._loadable(script))

    def needs_fit(self, script: Script) -> bool:
        """Or may do: only the engine knows what an earlier run has left."""
        is_cloned = script.engine.fits_voices and bool(script.voice.recordings)
        return is_cloned and self._fitted.get(script.voice, 0) != _folder_state(script.voice)

    async def fit(
        self, script: Script, report: Callable[[float], None] = lambda share: None
    ) -> None:
        """A slice at a time, so that other requests pass. It reports only if there is work."""
        if not self.needs_fit(script):
            return
        if await self._fit_for(script, 0) < 1:
            report(0)
            async with self._fitting, aclosing(self.turns.slices(live=False)) as slices:
                async for seconds in slices:
                    report(share := await self._fit_for(script, seconds))
                    if share == 1:
                        break
        self._fitted[script.voice] = _folder_state(script.voice)

    def speak(
        self, script: Script, live: bool = False, saved: SavedTakes | None = None
    ) -> AsyncGenerator[Piece, None]:
        """`live` is for a listener who is waiting. Closing the generator stops the engine."""
        pieces, chain = self.speak_plainly(script, live, saved), enabled(script.plan.effects_chain)
        return through_effects(pieces, chain, live) if chain else pieces

    async def speak_plainly(
        self, script: Script, live: bool = False, saved: SavedTakes | None = None
    ) -> AsyncGenerator[Piece, None]:
        """Without the plan's effects."""
        handover = Handover(in_parts=live and script.engine.streams)
        recording = asyncio.create_task(self._record(script, Claim(live), saved, handover))
        try:
            mastering = None
            new_mastering = await to_thread(_import_mastering)
            stretch = script.plan.speed / _engine_speed(script)
            async for chunk, take in handover:
                if take and not mastering:
                    mastering = new_mastering(script.plan, take.audio.rate, stretch)
                assert mastering
                if take and not handover.in_parts:
                    pieces = mastering.add(chunk, take)
                else:
                    pieces = mastering.add_part(chunk, take)
                while piece := await to_thread(_next, pieces):
                    yield piece
            if mastering is None:
                raise EngineFailed("The text has nothing to speak")
            yield mastering.finish()
        finally:
            recording.cancel()
            await asyncio.wait([recording])

    def admit_listener(self) -> None:
        """A stream whose listener has paused waits for no turn, and so keeps nobody out."""
        if self.turns.streams_waiting >= self._max_waiting:
            raise Busy(f"The server is busy: {self._max_waiting} streams are waiting for it")

    def loadable(self, model: Model, module: str, uses_gpu: bool = False) -> Loadable:
        folder, cache = (
            self.store.snapshot(model),
            self._folders.converted(model.name, model.revision),
        )
        return Loadable(model.name, module, folder, cache, model.memory_mb, uses_gpu)

    async def remove(self, model: Model) -> None:
        await self.downloads.cancel(model.name)
        await self.workers.unload(model.name, "to delete it")
        await to_thread(
            self.store.remove, model, self._folders.converted(model.name, model.revision)
        )

    async def aclose(self) -> None:
        await self.downloads.close()
        await self.workers.aclose()

    async def _fit_for(self, script: Script, seconds: float) -> float:
        async with self.workers.use(self._loadable(script)) as worker:
            return await worker.fit(script.voice, seconds)

    async def _record(
        self, script: Script, claim: Claim, saved: SavedTakes | None, handover: Handover
    ) -> None:
        plan, chunks = script.plan, script.chunks(claim.live)
        seed = secrets.randbits(32) if plan.seed is None else plan.seed
        speed, position, ending = _engine_speed(script), 0, None
        instruct = plan.instruct if script.model.follows_instructions else None

        def hand_over(chunk: Chunk, take: Take) -> None:
            claim.add_audio(take.audio.seconds * speed / plan.speed)
            handover.put(chunk, take)

        try:
            await self.download(script)
            await self.fit(script)
            while chunk := await to_thread(_next, chunks):
                text, voice, language = chunk.spoken.text, script.voice, plan.language
                utterance = Utterance(
                    text, voice, language, seed + position, position, speed, instruct, plan.options
                )
                if handover.is_full:
                    self.turns.leave(claim)
                await handover.reserve()
                if take := saved and saved.find(script, utterance):
                    hand_over(chunk, take)
                else:
                    if claim.live and not position:
                        self.admit_listener()
                    await self.turns.take(claim)
                    async with aclosing(self._takes(script, utterance, claim, handover)) as takes:
                        async for take in takes:
                            if saved:
                                await to_thread(saved.keep, script, utterance, take)
                            hand_over(chunk, take)
                handover.end_take(chunk)
                position += 1
        except Exception as error:
            ending = error
        finally:
            self.turns.leave(claim)
        handover.close(ending)

    async def _takes(
        self, script: Script, utterance: Utterance, claim: Claim, handover: Handover
    ) -> AsyncGenerator[Take, None]:
        """One whole take, or its parts."""

        def is_awaited() -> bool:
            return handover.in_parts and is_running_out(claim)

        async with (
            self.workers.use(self._loadable(script)) as worker,
            aclosing(record(worker, script.engine.name, utterance, is_awaited)) as parts,
        ):
            if handover.in_parts:
                async for part in parts:
                    yield part
            else:
                yield Take.join([part async for part in parts])

    def _loadable(self, script: Script) -> Loadable:
        return self.loadable(script.model, script.engine.module, script.engine.uses_gpu)


def _folder_state(voice: Voice) -> int | None:
    """It changes when a sample or a fitted voice comes or goes."""
    with suppress(OSError):
        return Path(voice.recordings[0].path).parent.stat().st_mtime_ns
    return None


def _import_mastering() -> "type[Mastering]":
    """FFmpeg is slow to import: too slow for start-up, but free beside a model's load."""
    from voicebox.speech.mastering import Mastering

    return Mastering


def _next(items: Iterator[T]) -> T | None:
    return next(items, None)


def _engine_speed(script: Script) -> float:
    slowest, fastest = script.engine.own_speeds
    return min(max(script.plan.speed, slowest), fastest)
