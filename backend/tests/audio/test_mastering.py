import numpy as np
import pyloudnorm
import pytest

from support import RATE, tone
from voicebox.audio.edit import join
from voicebox.audio.loudness import normalize
from voicebox.utterance import Audio


def lufs(samples):
    return pyloudnorm.Meter(RATE).integrated_loudness(samples)


@pytest.mark.parametrize("level", [0.004, 0.3, 5])
def test_any_level_reaches_the_target(level):
    assert lufs(normalize(Audio(tone(2, level), RATE)).samples) == pytest.approx(-19, abs=0.05)


def test_a_peak_is_limited_without_costing_loudness():
    samples = tone(4, level=0.02)
    samples[RATE] = 0.9
    result = normalize(Audio(samples, RATE)).samples
    assert np.abs(result).max() <= 0.892
    assert lufs(result) == pytest.approx(-19, abs=0.3)


def test_a_clip_shorter_than_the_meters_block_is_normalised():
    result = normalize(Audio(tone(0.1, level=0.02), RATE)).samples
    assert lufs(np.tile(result, 10)) == pytest.approx(-19, abs=0.05)


def test_a_crossfade_overlaps_by_its_length_and_never_swallows_a_chunk():
    ones = Audio(np.ones(RATE, np.float32), RATE)
    joined = join([ones] * 3, 0.1)
    assert joined.seconds == pytest.approx(2.8)
    np.testing.assert_allclose(joined.samples, 1, atol=1e-6)
    blip = Audio(np.full(100, 2, np.float32), RATE)
    assert join([ones, blip, ones], 0.5).samples.max() == 2
