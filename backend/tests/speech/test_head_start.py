"""Streams that share an engine."""

import asyncio
from contextlib import nullcontext
from random import Random

import pytest

from support import RATE, tone
from voicebox.speech.handover import TAKES_AT_ONCE, Handover
from voicebox.speech.head_start import MARGIN, MAX_HEAD_START_SECONDS, Cost, Need, Pace, head_start
from voicebox.speech.plan import Plan
from voicebox.speech.run import Run
from voicebox.speech.script import Script
from voicebox.speech.turns import Claim, Turns
from voicebox.utterance import Audio, Take, Voice


def costs(lengths, times_real_time):
    return [Cost(seconds / times_real_time, seconds) for seconds in lengths]


@pytest.mark.parametrize("seed", range(40))
def test_no_listener_runs_out_on_an_engine_that_is_fast_enough(seed):
    chance = Random(seed)
    speed, count = chance.uniform(4.5, 9), chance.randint(2, 4)
    shape = [(1.5, 3), (4, 7), (6, 12), (8, 18)]
    left = {n: costs([chance.uniform(*span) for span in shape], speed) for n in range(count)}
    now, due = 0, dict.fromkeys(left, 0)
    while left:
        n = min(left, key=due.get)
        (making, playing), *left[n] = left[n]
        now += making
        if due[n]:
            assert now <= due[n] + 1e-6
        else:
            others = [
                Need(due[m] - now, left[m] if due[m] else left[m][:1]) for m in left if m != n
            ]
            wait = head_start(Need(playing, left[n]), others)
            assert wait < MAX_HEAD_START_SECONDS
            due[n] = now + wait
        due[n] += playing
        if not left[n]:
            del left[n]


def test_a_head_start_is_what_the_next_chunk_lacks_within_a_limit():
    far_ahead, stalled = Need(600, costs([18], 4)), Need(-5, costs([4], 4))
    assert head_start(Need(2, costs([7], 4)), [far_ahead]) == 0
    assert head_start(Need(2, costs([12], 4)), [far_ahead]) == pytest.approx(1)
    assert head_start(Need(2, costs([12], 4)), [stalled]) == pytest.approx(2)
    assert head_start(Need(2, costs([12], 0.1)), [far_ahead]) == MAX_HEAD_START_SECONDS


def test_a_forecast_follows_length_and_speed():
    pace = Pace()
    assert pace.forecast(["a"], 1, 1) == []
    pace.note("a" * 15, Cost(0.25, 1))
    assert pace.forecast(["a" * 120], 2, 2) == [pytest.approx((MARGIN, 2))]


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
        pace.note("a", Cost(1000, 1))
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
