"""One script on its way through its engine: a turn and a take for each chunk."""

import asyncio
import secrets
import time
from asyncio import to_thread
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass
from functools import partial
from itertools import islice

from voicebox.speech.handover import TAKES_AT_ONCE, Handover
from voicebox.speech.head_start import Cost, Need, Pace, head_start
from voicebox.speech.recorder import is_running_out, record
from voicebox.speech.saved_takes import SavedTakes
from voicebox.speech.script import Script
from voicebox.speech.turns import Claim, Turns
from voicebox.text.chunks import Chunk
from voicebox.utterance import Take, Utterance
from voicebox.worker.client import Worker

Upcoming = asyncio.Task[list[Chunk]]


@dataclass(frozen=True)
class Run:
    script: Script
    claim: Claim
    handover: Handover
    saved: SavedTakes | None
    turns: Turns
    pace: Pace
    use_worker: Callable[[], AbstractAsyncContextManager[Worker]]

    async def to_end(self) -> None:
        script, plan, position = self.script, self.script.plan, 0
        seed = secrets.randbits(32) if plan.seed is None else plan.seed
        instruct = plan.instruct if script.model.follows_instructions else None
        try:
            async with aclosing(_reading_ahead(script.chunks(self.claim.live))) as chunks:
                async for (chunk, *known), upcoming in chunks:
                    self.claim.forecast = partial(self._forecast, [chunk, *known])
                    utterance = Utterance(
                        chunk.spoken.text, script.voice, plan.language, seed + position, position,
                        script.engine_speed, instruct, plan.options,
                    )  # fmt: skip
                    await self._say(chunk, utterance, upcoming)
                    position += 1
        finally:
            self.turns.leave(self.claim)

    async def _say(self, chunk: Chunk, utterance: Utterance, upcoming: Upcoming) -> None:
        if self.handover.is_full:
            self.turns.leave(self.claim)
        await self.handover.reserve()
        if take := self.saved and self.saved.find(self.script, utterance):
            self._hand_over(chunk, take)
        else:
            opens_stream = self.claim.live and not utterance.position
            if opens_stream:
                self.turns.admit_listener()
            await self.turns.take(self.claim)
            async with aclosing(self._takes(utterance)) as takes:
                async for take in takes:
                    if self.saved:
                        await to_thread(self.saved.keep, self.script, utterance, take)
                    if opens_stream and not self.handover.in_parts:
                        await self._give_head_start(take, upcoming)
                    self._hand_over(chunk, take)
        self.handover.end_take(chunk)

    async def _takes(self, utterance: Utterance) -> AsyncGenerator[Take, None]:
        """One whole take, or its parts."""

        def is_awaited() -> bool:
            return self.handover.in_parts and is_running_out(self.claim)

        async with (
            self.use_worker() as worker,
            aclosing(record(worker, self.script.engine.name, utterance, is_awaited)) as parts,
        ):
            if self.handover.in_parts:
                async for part in parts:
                    yield part
            else:
                started = time.monotonic()
                take = Take.join([part async for part in parts])
                making, speed = time.monotonic() - started, utterance.speed
                self.pace.note(utterance.text, Cost(making * speed, take.audio.seconds * speed))
                yield take

    async def _give_head_start(self, take: Take, upcoming: Upcoming) -> None:
        if others := self.turns.needs_of_waiting_streams:
            own = Need(take.audio.seconds / self.script.stretch, self._forecast(await upcoming))
            self.handover.hold(seconds := head_start(own, others))
            self.claim.add_audio(seconds)

    def _forecast(self, chunks: list[Chunk]) -> list[Cost]:
        texts = (chunk.spoken.text for chunk in chunks)
        return self.pace.forecast(texts, self.script.engine_speed, self.script.stretch)

    def _hand_over(self, chunk: Chunk, take: Take) -> None:
        self.claim.add_audio(take.audio.seconds / self.script.stretch)
        self.handover.put(chunk, take)


async def _reading_ahead(
    chunks: Iterator[Chunk],
) -> AsyncGenerator[tuple[list[Chunk], Upcoming], None]:
    """Each chunk with those known to follow it. More are prepared while the engine says it."""

    def topped_up(known: list[Chunk], count: int) -> list[Chunk]:
        return [*known, *islice(chunks, count - len(known))]

    ahead = await to_thread(topped_up, [], 1)
    while ahead:
        upcoming = asyncio.create_task(to_thread(topped_up, ahead[1:], TAKES_AT_ONCE - 1))
        try:
            yield ahead, upcoming
            ahead = await upcoming
        finally:
            upcoming.cancel()
