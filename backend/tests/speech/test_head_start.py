"""Streams that share an engine."""

import asyncio
from contextlib import nullcontext
from random import Random

import pytest

from support import RATE, tone
from voicebox.speech.handover import TAKES_AT_ONCE, Handover
from voicebox.speech.head_start import MAX_HEAD_START_SECONDS, Pace
from voicebox.speech.plan import Plan
from voicebox.speech.run import Run
from voicebox.speech.script import Script
from voicebox.speech.turns import Claim, Turns
from voicebox.utterance import Audio, Take, Voice

LETTERS_PER_SECOND = 15


def pace_of(times_real_time):
    pace = Pace()
    pace.note("a" * LETTERS_PER_SECOND, 1 / times_real_time, 1)
    return pace


def test_no_listener_runs_out_when_chunks_are_made_in_order_of_need():
    chance, waits = Random(0), []
    for _ in range(200):
        speed, count = chance.uniform(5, 9), chance.randint(2, 4)
        shape = [(1.5, 3), (4, 7), (6, 12)]
        streams = [[chance.uniform(*span) for span in shape] for _ in range(count)]
        now, due = 0, {}
        for n, (first, *rest) in enumerate(streams):
            now += first / speed
            texts = ["a" * round(seconds * LETTERS_PER_SECOND) for seconds in rest]
            waits.append(pace_of(speed).head_start(first, texts, count, 1))
            due[n], streams[n] = now + waits[-1] + first, rest
        while due:
            n = min(due, key=due.get)
            seconds = streams[n].pop(0)
            now += seconds / speed
            assert now <= due[n]
            due[n] += seconds
            if not streams[n]:
                del due[n]
    assert min(waits) == 0 and max(waits) < MAX_HEAD_START_SECONDS


def test_a_hopeless_stream_still_starts():
    assert pace_of(0.1).head_start(2, ["a" * 300], 4, 1) == MAX_HEAD_START_SECONDS


class QuickWorker:
    async def speak(self, utterance):
        await asyncio.sleep(0.01)
        yield Take(Audio(tone(0.2), RATE))


async def chunks_made_before_first_audio(streams, sentences):
    turns, made = Turns(8), []

    class Counting(Handover):
        takes = 0

        def put(self, chunk, take):
            self.takes += 1
            super().put(chunk, take)

    async def listen():
        plan = Plan(text="One more.\n\n" * sentences, language="en", engine="dummy")
        handover, pace = Counting(in_parts=False), Pace()
        pace.note("a", 1000, 1)
        script, worker = Script(plan, Voice(), []), lambda: nullcontext(QuickWorker())
        run = asyncio.create_task(
            Run(script, Claim(True), handover, None, turns, pace, worker).to_end()
        )
        run.add_done_callback(lambda _: handover.close(run.exception()))
        counts = [handover.takes async for _ in handover]
        assert len(counts) == sentences
        made.append(counts[0])

    # Well under the longest head start, so a hold that is not let go fails it.
    await asyncio.wait_for(asyncio.gather(*(listen() for _ in range(streams))), 8)
    return made[0]


@pytest.mark.parametrize(
    ("streams", "sentences", "made"), [(1, 6, 1), (2, 3, 3), (2, 6, TAKES_AT_ONCE)]
)
def test_a_stream_is_held_only_beside_another_and_while_the_engine_can_work_for_it(
    streams, sentences, made
):
    assert asyncio.run(chunks_made_before_first_audio(streams, sentences)) == made
