"""A take that arrives in parts, and one that runs on."""

import asyncio

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import RATE, shared, silences, tone
from voicebox.audio.decode import decode
from voicebox.audio.loudness import PEAK_CEILING, TARGET_LUFS
from voicebox.audio.meter import measure_loudness
from voicebox.errors import EngineFailed, Overran
from voicebox.models.dummy import DUMMY
from voicebox.speech.mastering import Mastering
from voicebox.speech.plan import Plan
from voicebox.speech.recorder import record
from voicebox.speech.script import chunks_of
from voicebox.utterance import Audio, Take, Utterance, Voice

PHRASE = np.concatenate([tone(0.3, 0), tone(0.5), tone(1.2, 0), tone(0.5), tone(0.7, 0)])


def mastered(samples, cuts, text="One. [pause:1s] Two.", speed=1, **choices):
    """With no `cuts`, each take comes whole."""
    plan = Plan(text=text, language="en", engine="dummy", speed=speed, **choices)
    mastering, pieces = Mastering(plan, RATE, speed), []
    for chunk in chunks_of(plan, "en", DUMMY, []):
        if cuts is None:
            pieces += mastering.add(chunk, Take(Audio(samples, RATE)))
        else:
            for part in [*(Take(Audio(s, RATE)) for s in np.split(samples, sorted(cuts))), None]:
                pieces += mastering.add_part(chunk, part)
    audio = np.concatenate([piece.audio.samples for piece in [*pieces, mastering.finish()]])
    return Audio(audio, RATE), [timing for piece in pieces for timing in piece.timings]


@settings(max_examples=30)
@given(st.sets(st.integers(1, len(PHRASE) - 1), max_size=12), st.sampled_from([0, 50, 500]))
def test_parts_cut_anywhere_give_the_audio_and_timings_of_the_whole(cuts, crossfade_ms):
    choices = {"normalize": False, "crossfade_ms": crossfade_ms}
    (audio, timings), (whole, expected) = (mastered(PHRASE, c, **choices) for c in (cuts, None))
    np.testing.assert_allclose(audio.samples, whole.samples, atol=1e-6)
    assert timings == expected


@pytest.mark.parametrize("speed", [0.25, 1.3, 4])
def test_parts_are_stretched_as_one(speed):
    cuts = range(3840, len(PHRASE), 3840)
    audio, whole = (mastered(PHRASE, c, speed=speed, normalize=False)[0] for c in (cuts, None))
    assert audio.seconds == pytest.approx(whole.seconds, abs=0.02)
    assert np.array(silences(audio)) == pytest.approx(np.array(silences(whole)), abs=0.02)


@pytest.mark.parametrize("level", [0.1, 1])
def test_real_speech_in_parts_reaches_the_target_loudness(level):
    """No clip's level is known until its end, so each may be off a little; but not all one way."""
    errors = []
    for path in sorted(shared("speech").glob("*.flac")):
        with path.open("rb") as file:
            samples = decode(file, RATE, 60).samples
        samples = samples * level / np.abs(samples).max()
        audio, _ = mastered(samples, range(3840, len(samples), 7680), "One.")
        errors.append(measure_loudness(audio) - TARGET_LUFS)
        assert np.abs(audio.samples).max() <= PEAK_CEILING + 1e-6
    assert abs(np.mean(errors)) < 0.5 and np.abs(errors).max() < 2.5


class RunsOnOnce:
    async def speak(self, utterance):
        yield Take(Audio(tone(0.1 if utterance.seed else 0.2), RATE))
        if not utterance.seed:
            raise Overran("9 s")


@pytest.mark.parametrize("is_awaited", [False, True])
@pytest.mark.parametrize("text", ["Hi.", "The ferry leaves at dawn."])
def test_a_stream_retries_a_take_unless_its_start_has_been_sent(text, is_awaited):
    async def lengths():
        parts = record(RunsOnOnce(), "it", Utterance(text, Voice()), lambda: is_awaited)
        return [part.audio.seconds async for part in parts]

    if is_awaited and text != "Hi.":
        with pytest.raises(EngineFailed, match="within 9 s, and the start had been sent"):
            asyncio.run(lengths())
    else:
        assert asyncio.run(lengths()) == [0.1]


def test_a_job_keeps_nothing_of_a_take_that_ran_on(api):
    profile_id, options = api.preset(), {"fault": "runaway_on_even_seeds"}
    retried = api.speak(profile_id, seed=2, options=options)
    assert retried == api.speak(profile_id, seed=2 + 1_000_003) != api.speak(profile_id, seed=2)
    for text, tries in (("Hi.", 8), ("The ferry leaves at dawn.", 3)):
        failed = api.outcome(api.submit(profile_id, text, options={"fault": "runaway"}))
        assert f"in {tries} tries" in failed["error"]
