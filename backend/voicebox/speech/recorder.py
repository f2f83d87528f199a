"""Has the engine say one chunk: again if it runs on, and in parts if a listener is waiting."""

import math
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

import numpy as np

from voicebox.errors import EngineFailed, Overran
from voicebox.speech.turns import Claim
from voicebox.utterance import Take, Utterance
from voicebox.worker.client import Worker

ATTEMPTS = 3
# Far from the seeds of the other chunks.
RETRY_SEED_STEP = 1_000_003
SILENT_BELOW = 1e-3
# A part that has been sent cannot be taken back, so none is while the listener has this much left.
IN_HAND_SECONDS = 2
# A text this short is the likeliest to run on, and its whole take is soon made.
SHORT_CHARS, SHORT_ATTEMPTS = 20, 8


async def record(
    worker: Worker, engine: str, utterance: Utterance, is_awaited: Callable[[], bool]
) -> AsyncGenerator[Take, None]:
    """The parts of one good take. They come before its end only while `is_awaited`."""
    is_long = len(utterance.text) > SHORT_CHARS
    attempts = ATTEMPTS if is_long else SHORT_ATTEMPTS
    for attempt in range(attempts):
        seeded = replace(utterance, seed=utterance.seed + attempt * RETRY_SEED_STEP)
        held: list[Take] = []
        peak, has_sent = 0.0, False
        try:
            async with aclosing(worker.speak(seeded)) as parts:
                async for part in parts:
                    held.append(part)
                    peak = np.abs(part.audio.samples).max(initial=peak)
                    while held and is_long and SILENT_BELOW < peak < math.inf and is_awaited():
                        has_sent = True
                        yield held.pop(0)
        except Overran as overran:
            if has_sent or attempt == attempts - 1:
                tries = "and the start had been sent" if has_sent else f"in {attempts} tries"
                raise EngineFailed(
                    f"{engine} did not finish {utterance.text[:60]!r} within {overran}, {tries}; "
                    "use another seed or reword it"
                ) from overran
            continue
        if not SILENT_BELOW < peak < math.inf:
            raise EngineFailed(f"{engine} made no sound for {utterance.text[:60]!r}")
        for part in held:
            yield part
        return


def is_running_out(claim: Claim) -> bool:
    return claim.due - time.monotonic() < IN_HAND_SECONDS
