"""The queue: generations run one at a time, in order, and each reaches a final state."""

import asyncio
import logging
import sqlite3
from asyncio import to_thread
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace

from voicebox.audio.wav import encode_wav
from voicebox.errors import InvalidInput, VoiceboxError
from voicebox.library.generations import Generation, Status
from voicebox.library.library import Library
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.plan import Plan
from voicebox.speech.voices import recordings_of, voice_of
from voicebox.utterance import Audio
from voicebox.watched import Watched

CANCELLED = "Generation cancelled"
INTERRUPTED = "The server stopped before this generation finished"

log = logging.getLogger(__name__)


@dataclass
class Job:
    """Only `work` is ever cancelled, so `outcome` always gets to record how it ended."""

    state: Watched[Generation]
    work: asyncio.Task[Audio]
    outcome: asyncio.Task[None] = field(init=False)
    stop_reason: str | None = None


class Jobs:
    def __init__(self, library: Library, pipeline: Pipeline) -> None:
        self._library = library
        self._generations = library.generations
        self._pipeline = pipeline
        self._active: dict[str, Job] = {}
        # An asyncio lock wakes its waiters in order, which makes it the queue.
        self._turn = asyncio.Lock()
        # Held while an unfinished row and its job do not yet, or no longer, both exist.
        self._bookkeeping = asyncio.Lock()
        self._generations.fail_unfinished(INTERRUPTED)

    async def submit(self, profile_id: str, plan: Plan) -> Generation:
        settings = plan.model_dump(exclude={"text"})
        async with self._bookkeeping:
            return self._start(
                await to_thread(self._generations.create, profile_id, plan.text, settings)
            )

    async def retry(self, generation_id: str) -> Generation:
        async with self._bookkeeping:
            return self._start(await to_thread(self._generations.reopen, generation_id))

    async def cancel(self, generation_id: str) -> None:
        async with self._bookkeeping:
            job = self._active.get(generation_id)
        if job is None or not await _stop(job, CANCELLED):
            generation = await to_thread(self._generations.get, generation_id)
            raise InvalidInput(f"The generation has already {generation.status}")

    async def cancel_for_profile(self, profile_id: str) -> None:
        jobs = [job for job in self._active.values() if job.state.value.profile_id == profile_id]
        await asyncio.gather(*(_stop(job, CANCELLED) for job in jobs))

    async def delete(self, generation_id: str) -> None:
        while True:
            async with self._bookkeeping:
                if (job := self._active.get(generation_id)) is None:
                    return await to_thread(self._generations.delete, generation_id)
            await _stop(job, CANCELLED)

    async def follow(self, generation_id: str) -> AsyncIterator[Generation]:
        """The current state, then each change up to the final one."""
        async with self._bookkeeping:
            if job := self._active.get(generation_id):
                state = job.state
            else:
                state = Watched(await to_thread(self._generations.get, generation_id))
        async for generation in state.follow():
            yield generation
            if job is None or generation.has_ended:
                return

    async def close(self) -> None:
        await asyncio.gather(*(_stop(job, INTERRUPTED) for job in self._active.values()))

    def _start(self, generation: Generation) -> Generation:
        state = Watched(generation)
        job = self._active[generation.id] = Job(state, asyncio.create_task(self._speak(state)))
        job.outcome = asyncio.create_task(self._record_outcome(job))
        return generation

    async def _speak(self, state: Watched[Generation]) -> Audio:
        async with self._turn:
            generation = state.value
            plan = Plan(text=generation.text, **generation.settings)
            profile = await to_thread(self._library.profiles.get, generation.profile_id)
            recordings = await to_thread(recordings_of, self._library, profile.id)
            voice = await voice_of(self._pipeline.downloads, profile, recordings)
            if not self._pipeline.is_ready(plan, voice):
                await self._set_status(state, Status.LOADING_MODEL)
                await self._pipeline.load(plan, voice)
                await self._set_status(state, Status.GENERATING)
            return await self._pipeline.render(plan, voice)

    async def _set_status(self, state: Watched[Generation], status: Status) -> None:
        await to_thread(self._generations.set_status, state.value.id, status)
        state.set(replace(state.value, status=status))

    async def _record_outcome(self, job: Job) -> None:
        generation_id = job.state.value.id
        await asyncio.wait([job.work])
        try:
            if job.work.cancelled():
                raise VoiceboxError(job.stop_reason or INTERRUPTED)
            completed = await to_thread(self._store, generation_id, job.work.result())
        except Exception as error:
            await self._record_failure(job, error)
        else:
            del self._active[generation_id]
            job.state.set(completed)

    def _store(self, generation_id: str, audio: Audio) -> Generation:
        return self._generations.complete(generation_id, encode_wav(audio), audio.seconds)

    async def _record_failure(self, job: Job, error: Exception) -> None:
        generation = job.state.value
        message = str(error)
        if not isinstance(error, VoiceboxError):
            log.error("Generation %s failed", generation.id, exc_info=error)
            message = f"{type(error).__name__}: {error}"
        async with self._bookkeeping:
            try:
                await to_thread(self._generations.set_status, generation.id, Status.FAILED, message)
            except sqlite3.Error:
                log.exception("Could not record the failure of generation %s", generation.id)
            del self._active[generation.id]
            job.state.set(replace(generation, status=Status.FAILED, error=message))


async def _stop(job: Job, reason: str) -> bool:
    """Waits for the job's end. False if it was too late to prevent it."""
    # A second cancellation would interrupt the first one's wait for the worker.
    if job.stop_reason is None:
        job.stop_reason = reason
        job.work.cancel()
    await asyncio.shield(job.outcome)
    return job.work.cancelled()
