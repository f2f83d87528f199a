"""The queue: generations of like length run in order, and each reaches a final state."""

import asyncio
import logging
import sqlite3
from asyncio import to_thread
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from voicebox.chains import Chain, enabled
from voicebox.errors import Busy, DownloadFailed, InvalidInput, VoiceboxError, storage_fault
from voicebox.library.generations import INTERRUPTED, Generation, Status
from voicebox.library.library import Library
from voicebox.library.loose_files import TIMINGS, scratch_for
from voicebox.speech.announcements import Announcements
from voicebox.speech.clip import Clip
from voicebox.speech.effects import process_take
from voicebox.speech.lanes import Lanes
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.plan import Plan, SpeechRequest, make_plan
from voicebox.speech.script import Script, script_for
from voicebox.speech.spool import Spool
from voicebox.watched import Watched

CANCELLED = "Generation cancelled"
# Waiting texts are held in memory.
MAX_QUEUED_CHARS = 20_000_000
# Fitting a voice takes about as long as speaking this much.
FIT_CHARS = 5000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobState:
    generation: Generation
    percent: int = 0
    queue_position: int = 0  # How many jobs must end before it starts.
    is_fitting: bool = False

    @classmethod
    def of(cls, generation: Generation) -> "JobState":
        return cls(generation, 100 if generation.status == Status.COMPLETED else 0)


@dataclass
class Job:
    """Only `work` is ever cancelled, so `outcome` always gets to record how it ended."""

    state: Watched[JobState]
    clip: Clip
    spool: Spool | None  # For someone who listens as it is made.
    work: asyncio.Task[None] = field(init=False)
    outcome: asyncio.Task[None] = field(init=False)
    stop_reason: str | None = None
    has_started: bool = False
    fit_share: float = 0  # Of its progress.
    chain: Chain = field(default_factory=list)  # Its effects that are enabled.

    @property
    def generation(self) -> Generation:
        return self.state.value.generation

    def update(self, **changes: Any) -> None:
        if (state := replace(self.state.value, **changes)) != self.state.value:
            self.state.set(state)


class Jobs:
    def __init__(self, library: Library, pipeline: Pipeline, max_queue: int) -> None:
        self._library = library
        self._generations = library.generations
        self._pipeline = pipeline
        self._active: dict[str, Job] = {}
        self._lanes = Lanes()
        self.announcements = Announcements()
        # Held while an unfinished row and its job do not yet, or no longer, both exist.
        self._bookkeeping = asyncio.Lock()
        self._max_queue = max_queue
        self._is_closed = False
        for generation in self._generations.unfinished():
            self._start(generation)

    async def run_until(self, stop: asyncio.Event) -> None:
        """Jobs that have not started by then stay queued for the next server."""
        await stop.wait()
        self._is_closed = True
        await asyncio.gather(*(_stop(job, INTERRUPTED) for job in self._active.values()))

    @property
    def unfinished(self) -> list[Generation]:
        return [job.generation for job in self._active.values()]

    async def submit(
        self, profile_id: str, plan: Plan, source: str = "manual", spool: Spool | None = None
    ) -> Generation:
        settings = plan.model_dump(exclude={"text"})
        async with self._bookkeeping:
            self._check_room(plan.text)
            fields = profile_id, plan.text, settings, source
            return self._start(await to_thread(self._generations.create, *fields), spool)

    async def repeat(self, generation_id: str, ended_as: Status) -> Generation:
        """A retry of one that failed, or another take of one that is completed."""
        async with self._bookkeeping:
            generation = await to_thread(self._generations.get, generation_id)
            if generation.status == ended_as:
                self._check_room(generation.text)
            return self._start(await to_thread(self._generations.reopen, generation_id, ended_as))

    async def cancel(self, generation_id: str) -> None:
        async with self._bookkeeping:
            job = self._active.get(generation_id)
        if job is None or not await _stop(job, CANCELLED):
            generation = await to_thread(self._generations.get, generation_id)
            if not generation.has_ended:
                raise Busy("The server is stopping")
            raise InvalidInput(f"The generation has already {generation.status}")
        # Unless that is on disk, a restart would run the job.
        await to_thread(self._generations.record_failures)

    async def cancel_for_profile(self, profile_id: str) -> None:
        jobs = [job for job in self._active.values() if job.generation.profile_id == profile_id]
        await asyncio.gather(*(_stop(job, CANCELLED) for job in jobs))

    async def delete(self, generation_id: str) -> None:
        while True:
            async with self._bookkeeping:
                if (job := self._active.get(generation_id)) is None:
                    return await to_thread(self._generations.delete, generation_id)
            await _stop(job, CANCELLED)

    async def follow(self, generation_id: str) -> AsyncIterator[JobState]:
        """The current state, then each change up to the final one."""
        async with self._bookkeeping:
            if job := self._active.get(generation_id):
                watched = job.state
            else:
                watched = Watched(
                    JobState.of(await to_thread(self._generations.get, generation_id))
                )
        async for state in watched.follow():
            yield state
            if job is None or state.generation.has_ended:
                return

    def _check_room(self, text: str) -> None:
        queued_chars = sum(len(job.generation.text) for job in self._active.values())
        if len(self._active) >= self._max_queue or queued_chars + len(text) > MAX_QUEUED_CHARS:
            raise Busy(
                f"The queue is full: it holds {len(self._active)} unfinished generations "
                f"of {queued_chars:,} characters"
            )

    def _start(self, generation: Generation, spool: Spool | None = None) -> Generation:
        if self._is_closed:
            return generation
        audio = self._library.folder / generation.take_paths[0]
        clip = Clip(audio, audio.with_suffix(f".{TIMINGS}"), scratch_for(audio))
        job = self._active[generation.id] = Job(Watched(JobState(generation)), clip, spool)
        job.work = asyncio.create_task(self._run(job))
        job.outcome = asyncio.create_task(self._record_outcome(job))
        return generation

    async def _run(self, job: Job) -> None:
        generation, pipeline = job.generation, self._pipeline
        another_take: dict[str, Any] = {"seed": None} if generation.active_version_id else {}
        request = SpeechRequest(text=generation.text, **generation.settings | another_take)
        while True:
            async with self._lanes.wait(
                request.text, lambda ahead: job.update(queue_position=ahead)
            ):
                profile = await to_thread(self._library.profiles.get, generation.profile_id)
                plan = await make_plan(pipeline.downloads, request, profile)
                script = await script_for(pipeline.downloads, self._library, plan, profile)
                if pipeline.is_downloaded(script) and not pipeline.needs_fit(script):
                    return await self._speak(job, script)
                await self._set_status(job, Status.LOADING_MODEL)
            # Out of its lane, so that a slow download or fit holds up no other jobs.
            await pipeline.download(script)
            await pipeline.fit(script, partial(_show_fit, job))

    async def _speak(self, job: Job, script: Script) -> None:
        job.has_started = True
        if not self._pipeline.workers.is_loaded(script.model.name):
            await self._set_status(job, Status.LOADING_MODEL)
            await self._pipeline.load(script)
        await self._set_status(job, Status.GENERATING)
        async with aclosing(self._pipeline.speak_plainly(script, live=bool(job.spool))) as pieces:
            async for piece in pieces:
                await to_thread(job.clip.add, piece)
                if job.spool:
                    await job.spool.add(piece)
                if piece.progress < 1:
                    done = job.fit_share + (1 - job.fit_share) * piece.progress
                    job.update(percent=int(100 * done))
        job.chain = enabled(script.plan.effects_chain)

    async def _set_status(self, job: Job, status: Status) -> None:
        await to_thread(self._generations.set_status, job.generation.id, status, job.has_started)
        job.update(generation=replace(job.generation, status=status))

    async def _record_outcome(self, job: Job) -> None:
        generation_id = job.generation.id
        await asyncio.wait([job.work])
        if job.spool:
            job.spool.end()
        if job.stop_reason == INTERRUPTED and not job.has_started:
            del self._active[generation_id]
            return
        try:
            if job.work.cancelled():
                raise VoiceboxError(job.stop_reason or INTERRUPTED)
            job.work.result()
            effects = await to_thread(self._finish_files, job)
            async with self._bookkeeping:
                complete = partial(self._generations.complete, job.generation, job.clip.seconds)
                completed = await to_thread(complete, effects)
                del self._active[generation_id]
        except Exception as error:
            await to_thread(job.clip.discard)
            await self._record_failure(job, _explain(job, error))
        else:
            log.info("Generation %s completed: %.1f s of speech", generation_id, completed.duration)
            job.state.set(JobState.of(completed))
            self._announce_end(job, "completed")

    def _finish_files(self, job: Job) -> tuple[Chain, float] | None:
        job.clip.finish()
        if not job.chain:
            return None
        return job.chain, process_take(self._library, *job.generation.take_paths, job.chain)

    def _announce_end(self, job: Job, status: str) -> None:
        self.announcements.send("speak-end", generation_id=job.generation.id, status=status)

    async def _record_failure(self, job: Job, message: str) -> None:
        async with self._bookkeeping:
            await to_thread(self._generations.fail, job.generation.id, message)
            del self._active[job.generation.id]
            failed = replace(job.generation, status=Status.FAILED, error=message)
            job.update(generation=failed, queue_position=0, is_fitting=False)
        self._announce_end(job, "cancelled" if message == CANCELLED else "failed")


def _show_fit(job: Job, share: float) -> None:
    job.fit_share = FIT_CHARS / (FIT_CHARS + len(job.generation.text))
    job.update(percent=int(100 * job.fit_share * share), is_fitting=share < 1)


def _explain(job: Job, error: Exception) -> str:
    """Returns the user's message. The log gets none that could quote their text."""
    if isinstance(error, VoiceboxError):
        kind = (
            error if isinstance(error, DownloadFailed) else job.stop_reason or type(error).__name__
        )
        log.info("Generation %s did not complete: %s", job.generation.id, kind)
        return str(error)
    if isinstance(error, OSError | sqlite3.OperationalError):
        log.error("Generation %s failed: %s", job.generation.id, storage_fault(error))
        return storage_fault(error)
    log.error("Generation %s failed", job.generation.id, exc_info=error)
    return f"{type(error).__name__}: {error}"


async def _stop(job: Job, reason: str) -> bool:
    """Waits for the job's end. False if it ended for another reason."""
    # A second cancellation would interrupt the first one's wait for the worker.
    if job.stop_reason is None:
        job.stop_reason = reason
        job.work.cancel()
    await asyncio.shield(job.outcome)
    return job.work.cancelled() and job.stop_reason == reason
