import io

import numpy as np
import pyloudnorm
import pytest

from support import RATE, shared, tone
from voicebox.audio.decode import decode
from voicebox.audio.loudness import Leveller, normalize
from voicebox.audio.meter import measure_loudness
from voicebox.audio.splice import Splicer
from voicebox.audio.tempo import change_tempo
from voicebox.utterance import Audio, Take, WordTime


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


def test_pieces_are_levelled_by_all_so_far_so_an_aside_stays_quiet():
    leveller = Leveller()
    first, aside, last = (
        lufs(leveller.level(Audio(tone(seconds, level), RATE)).samples)
        for seconds, level in ((20, 0.04), (1, 0.02), (20, 0.04))
    )
    assert (first, aside, last) == pytest.approx((-19, -25, -19), abs=0.25)


def spliced(pieces, crossfade_seconds):
    splicer = Splicer(RATE, crossfade_seconds)
    starts, ready = zip(*map(splicer.add, pieces), strict=True)
    return starts, np.concatenate([audio.samples for audio in (*ready, splicer.rest(0))])


def test_a_crossfade_overlaps_by_its_length_and_never_swallows_a_chunk():
    ones = np.ones(RATE, np.float32)
    starts, joined = spliced([ones] * 3, 0.1)
    assert (starts, len(joined) / RATE) == ((0, 0.9, 1.8), 2.8)
    np.testing.assert_allclose(joined[100:-100], 1, atol=0.011)
    assert spliced([ones, np.full(400, 2, np.float32), ones], 0.5)[1].max() == 2


@pytest.mark.parametrize("crossfade_seconds", [0, 0.05])
def test_no_join_clicks_even_between_pieces_cut_at_full_scale(crossfade_seconds):
    ones = np.ones(RATE, np.float32)
    _, joined = spliced([ones, -ones, ones], crossfade_seconds)
    assert np.abs(np.diff(joined, prepend=0, append=0)).max() < 0.011


@pytest.mark.parametrize("factor", [0.25, 0.8, 1.7, 4])
def test_a_change_of_tempo_keeps_the_pitch_and_the_end(factor):
    take = change_tempo(Take(Audio(tone(2), RATE), (WordTime(0, 1, 1, 2),)), factor)
    samples = take.audio.samples
    assert take.audio.seconds == pytest.approx(2 / factor, abs=1e-3) == take.words[0].end
    assert np.abs(np.fft.rfft(samples, RATE)).argmax() == pytest.approx(220, abs=2)
    assert np.abs(samples[-len(samples) // 10 :]).max() > 0.2


@pytest.mark.parametrize("rate", [16_000, 22_050, 24_000, 48_000])
def test_the_meter_reads_as_pyloudnorm_does(rate):
    for clip in sorted(shared("speech").glob("*.flac"))[:8]:
        audio = decode(io.BytesIO(clip.read_bytes()), rate, 60)
        expected = pyloudnorm.Meter(rate).integrated_loudness(audio.samples)
        assert measure_loudness(audio) == pytest.approx(expected, abs=1e-3), clip.name


def test_the_meter_gives_the_standard_s_own_figure():
    full_scale = Audio(tone(3, level=1, hertz=997, rate=48_000), 48_000)
    assert measure_loudness(full_scale) == pytest.approx(-3.01, abs=0.1)  # EBU's tolerance.
    assert measure_loudness(Audio(np.zeros(100, np.float32), 48_000)) == -np.inf
