"""Trailing noise goes, and no word does. The speech is real; the noises are made here."""

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from support import RATE, decoded, shared
from voicebox.audio.edit import trim_silence
from voicebox.audio.tail import KEPT_SECONDS, without_trailing_noise
from voicebox.utterance import Audio

PAUSE = np.zeros(3 * RATE, np.float32)


@pytest.fixture(scope="module")
def speeches():
    files = sorted(path for path in shared("speech").iterdir() if path.suffix in (".flac", ".wav"))
    assert len(files) > 30
    return [decoded(path.read_bytes()).samples for path in files]


def kept(*stretches):
    return without_trailing_noise(Audio(np.concatenate(stretches), RATE)).samples


def noise(band, below_peak_db, speech):
    """Two seconds, at a level under that of the loudest 60 ms."""
    white = np.random.default_rng(0).normal(size=2 * RATE)
    coloured = sosfilt(butter(2, band, "bandpass", fs=RATE, output="sos"), white)
    energy = np.cumsum(np.pad(speech, 1440) ** 2, dtype=np.float64)
    peak = np.sqrt((energy[1440:] - energy[:-1440]).max() / 1440)
    return (coloured / coloured.std() * peak * 10 ** (-below_peak_db / 20)).astype(np.float32)


def test_a_recording_keeps_all_its_sound(speeches):
    for speech in speeches:
        result, sound = kept(speech, PAUSE), trim_silence(Audio(speech, RATE), 30, 0).samples
        assert len(sound) <= len(result) < len(speech) + 1.1 * KEPT_SECONDS * RATE
        lost = speech[: len(result)] - result[: len(speech)]
        assert np.abs(lost).max() < np.abs(speech).max() / 100


@pytest.mark.parametrize("quieter_db", [0, 15, 25])
def test_a_word_after_a_long_pause_stays_even_if_it_is_quiet(speeches, quieter_db):
    for speech in speeches:
        word = trim_silence(Audio(speech, RATE), 0, 0).samples[-RATE // 2 :]
        word = word * (np.abs(speech).max() / np.abs(word).max() * 10 ** (-quieter_db / 20))
        assert len(kept(speech, PAUSE, word)) == len(speech) + len(PAUSE) + len(word)


@pytest.mark.parametrize("band", [(3000, 9000), (400, 2500), (80, 8000)], ids=str)
@pytest.mark.parametrize("pause", [PAUSE[:0], PAUSE], ids=["at once", "after a pause"])
def test_hiss_and_breath_after_the_last_word_go(speeches, band, pause):
    for speech in speeches:
        result = kept(speech, pause, noise(band, 24, speech))
        assert len(result) < len(speech) + 1.1 * KEPT_SECONDS * RATE
        assert abs(result[-1]) < 1e-4
