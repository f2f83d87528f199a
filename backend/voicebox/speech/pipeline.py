"""From a plan to audio. Every interface speaks through here, one request at a time."""

import asyncio
import importlib
import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing

import numpy as np

from voicebox.audio.edit import join, limit_peak
from voicebox.errors import EngineFailed
from voicebox.folders import Folders
from voicebox.models.catalogue import find_engine
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Engine, Model
from voicebox.models.store import ModelStore
from voicebox.speech.plan import Plan
from voicebox.text.split import split_text
from voicebox.utterance import Audio, Utterance, Voice
from voicebox.worker.client import Worker
from voicebox.worker.pool import Workers

SILENT_BELOW = 1e-3
MAX_PEAK = 0.99


class Pipeline:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self.store = ModelStore(folders.models)
        self.downloads = Downloads(self.store)
        self.workers = Workers()

    def is_ready(self, plan: Plan, voice: Voice) -> bool:
        _, model = _entries(plan)
        return self.workers.is_loaded(model.name) and not self.store.missing(model, voice.files)

    async def load(self, plan: Plan, voice: Voice) -> Worker:
        engine, model = _entries(plan)
        await self.downloads.ensure(model, voice.files + model.files)
        if plan.normalize and not self.workers.is_loaded(model.name):
            # SciPy takes a second to import: too long for start-up, but free beside a load.
            asyncio.get_running_loop().run_in_executor(
                None, importlib.import_module, "voicebox.audio.loudness"
            )
        cache = self._folders.converted(model.name, model.revision)
        return await self.workers.get(
            model.name, engine.require_module(), self.store.snapshot(model), cache
        )

    async def chunks(self, plan: Plan, voice: Voice) -> AsyncIterator[Audio]:
        worker = await self.load(plan, voice)
        engine, _ = _entries(plan)
        texts = split_text(plan.text, min(plan.max_chunk_chars, engine.max_chunk_chars))
        seed = secrets.randbits(32) if plan.seed is None else plan.seed
        for position, text in enumerate(texts):
            utterance = Utterance(
                text, voice, plan.language, seed + position, position, plan.instruct, plan.options
            )
            async with aclosing(worker.speak(utterance)) as spoken:
                pieces = [piece async for piece in spoken]
            peak = np.max([np.abs(piece.samples).max(initial=0) for piece in pieces], initial=0)
            if not SILENT_BELOW < peak < np.inf:
                raise EngineFailed(f"{engine.name} made no sound for {text[:60]!r}")
            yield join(pieces)

    async def render(self, plan: Plan, voice: Voice) -> Audio:
        chunks = [chunk async for chunk in self.chunks(plan, voice)]
        return await asyncio.to_thread(_master, chunks, plan)

    async def close(self) -> None:
        await self.downloads.close()
        await self.workers.close()


def _entries(plan: Plan) -> tuple[Engine, Model]:
    engine = find_engine(plan.engine)
    return engine, engine.model(plan.model_size)


def _master(chunks: list[Audio], plan: Plan) -> Audio:
    audio = join(chunks, plan.crossfade_ms / 1000)
    if not plan.normalize:
        return limit_peak(audio, MAX_PEAK)
    from voicebox.audio.loudness import normalize

    return normalize(audio)
