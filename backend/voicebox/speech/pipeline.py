"""From a script to a stream of audio. Every interface speaks through here."""

import asyncio
from asyncio import to_thread
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from voicebox.chains import enabled
from voicebox.errors import EngineFailed
from voicebox.folders import Folders
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Model
from voicebox.models.store import ModelStore
from voicebox.settings import Limits
from voicebox.speech.effects import through_effects
from voicebox.speech.handover import Handover
from voicebox.speech.head_start import Pace
from voicebox.speech.piece import Piece
from voicebox.speech.run import Run
from voicebox.speech.saved_takes import SavedTakes
from voicebox.speech.script import Script
from voicebox.speech.turns import Claim, Turns
from voicebox.utterance import Voice
from voicebox.worker.pool import Loadable, Workers

if TYPE_CHECKING:
    from voicebox.speech.mastering import Mastering


class Pipeline:
    def __init__(self, folders: Folders, limits: Limits) -> None:
        self._folders = folders
        self.store = ModelStore(folders.models)
        self.downloads = Downloads(self.store)
        self.workers = Workers(limits)
        self.turns = Turns(limits.max_queue)
        self._paces: dict[str, Pace] = defaultdict(Pace)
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
        recording = asyncio.create_task(self._record(script, live, saved, handover))
        try:
            mastering = None
            new_mastering = await to_thread(_import_mastering)
            async for chunk, take in handover:
                if take and not mastering:
                    mastering = new_mastering(script.plan, take.audio.rate, script.stretch)
                assert mastering
                if take and not handover.in_parts:
                    pieces = mastering.add(chunk, take)
                else:
                    pieces = mastering.add_part(chunk, take)
                while piece := await to_thread(lambda each: next(each, None), pieces):
                    yield piece
            if mastering is None:
                raise EngineFailed("The text has nothing to speak")
            yield mastering.finish()
        finally:
            recording.cancel()
            await asyncio.wait([recording])

    def loadable(self, model: Model, module: str, uses_gpu: bool = False) -> Loadable:
        folder = self.store.snapshot(model)
        cache = self._folders.converted(model.name, model.revision)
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
        self, script: Script, live: bool, saved: SavedTakes | None, handover: Handover
    ) -> None:
        use_worker = partial(self.workers.use, self._loadable(script))
        pace, ending = self._paces[script.model.name], None
        try:
            await self.download(script)
            await self.fit(script)
            await Run(script, Claim(live), handover, saved, self.turns, pace, use_worker).to_end()
        except Exception as error:
            ending = error
        handover.close(ending)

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
