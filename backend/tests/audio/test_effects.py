import numpy as np
import pedalboard
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import RATE, effect, pitch, silences, tone
from voicebox.audio.effects import MAX_TAIL_SECONDS, Effects
from voicebox.chains import KINDS
from voicebox.utterance import Audio


def played(samples, *chain, cuts=(), rate=RATE, live=False):
    effects = Effects(list(chain), rate, live)
    parts = [effects.add(Audio(part, rate)) for part in np.split(samples, cuts)]
    return Audio(np.concatenate([part.samples for part in (*parts, effects.finish())]), rate)


def test_a_chain_is_pedalboard_s_own_sound_and_then_its_tail():
    samples, chain = tone(1), (effect("reverb", room_size=0.85), effect("gain", gain_db=-6))
    reverb = pedalboard.Reverb(0.85, 0.5, 0.33, 0.4, 1)
    expected = pedalboard.Pedalboard([reverb, pedalboard.Gain(-6)])(
        np.pad(samples, (0, RATE)), RATE
    )
    result = played(samples, *chain)
    np.testing.assert_allclose(result.samples[: 2 * RATE], expected, atol=1e-5)
    assert 2 < result.seconds < 6 and np.abs(result.samples[-500:]).max() < 1e-3


def test_an_echo_after_a_long_gap_is_kept_and_an_endless_one_fades():
    once = played(tone(0.2), effect("delay", delay_seconds=2, feedback=0, mix=0.5))
    assert once.seconds == pytest.approx(2.2, abs=0.01)
    endless = played(
        tone(0.2), effect("delay", delay_seconds=0.2, feedback=0.95, mix=1), effect("gain")
    )
    ringing = played(tone(2), effect("delay", delay_seconds=2, feedback=0.95, mix=1))
    assert endless.seconds < ringing.seconds <= 2 + MAX_TAIL_SECONDS
    assert np.abs(ringing.samples[-500:]).max() < 0.005


@settings(max_examples=25)
@given(st.lists(st.integers(0, 2 * RATE), max_size=6).map(sorted))
def test_how_the_audio_is_cut_up_changes_nothing(cuts):
    chain = [effect(kind.type) for kind in KINDS]
    np.testing.assert_allclose(
        played(tone(2), *chain, cuts=cuts).samples, played(tone(2), *chain).samples, atol=1e-5
    )


@pytest.mark.parametrize("rate", [24_000, 48_000])
def test_a_pitch_shift_of_a_stream_loses_no_sound(rate):
    word = np.pad(tone(0.8, hertz=300, rate=rate), (0, rate // 5))
    samples = np.tile(word, 6)
    cuts = range(2000, len(samples), 2000)
    result = played(samples, effect("pitch_shift", semitones=12), cuts=cuts, rate=rate, live=True)
    assert len(result.samples) == len(samples)
    assert pitch(result) == pytest.approx(600, abs=3)
    starts = [start for start, _ in silences(result, longer_than=0.05)]
    assert starts == pytest.approx([n + 0.8 for n in range(6)], abs=0.1)


@pytest.mark.parametrize("rate", [8000, 24_000])
@pytest.mark.parametrize("end", ["min", "max"])
def test_every_extreme_gives_numbers(rate, end):
    for kind in KINDS:
        params = {name: getattr(limits, end) for name, limits in kind.params.items()}
        result = played(tone(0.3, rate=rate), effect(kind.type, **params), rate=rate)
        assert np.abs(result.samples).max() < 50 and result.seconds >= 0.3, kind.type
    assert np.isfinite(played(tone(0.1), *[effect("gain", gain_db=40)] * 32).samples).all()
