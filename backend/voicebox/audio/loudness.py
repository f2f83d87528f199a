"""Sets a clip's loudness by ITU-R BS.1770 without clipping it."""

import numpy as np
import pyloudnorm
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from voicebox.audio.edit import limit_peak
from voicebox.utterance import Audio

# Mono at this level plays as loud as the -16 LUFS that is usual for stereo speech.
TARGET_LUFS = -19.0
PEAK_CEILING = 10 ** (-1 / 20)
LIMITER_SECONDS = 0.02
# Limiting takes away a little loudness, which the next round restores.
ROUNDS = 3
TOLERANCE_LU = 0.1


def measure_loudness(audio: Audio) -> float:
    meter = pyloudnorm.Meter(audio.rate)
    # The meter needs one whole block, and repeating a shorter clip keeps its level.
    length = max(len(audio.samples), round(meter.block_size * audio.rate) + 1)
    return float(meter.integrated_loudness(np.resize(audio.samples, length)))


class Leveller:
    """Levels speech a piece at a time, by the loudness of all of it so far.

    The gain soon settles, so a quiet aside stays quieter than the sentences around it.
    """

    def __init__(self) -> None:
        self._energy = self._seconds = 0.0

    def level(self, audio: Audio) -> Audio:
        loudness = measure_loudness(audio)
        if not np.isfinite(loudness):
            return audio
        self._energy += audio.seconds * 10 ** (loudness / 10)
        self._seconds += audio.seconds
        gain = TARGET_LUFS - 10 * np.log10(self._energy / self._seconds)
        return normalize(audio, loudness + gain)


def normalize(audio: Audio, target: float = TARGET_LUFS) -> Audio:
    for _ in range(ROUNDS):
        shortfall = target - measure_loudness(audio)
        if not TOLERANCE_LU < abs(shortfall) < np.inf:
            break
        audio = Audio(audio.samples * np.float32(10 ** (shortfall / 20)), audio.rate)
        if np.abs(audio.samples).max() <= PEAK_CEILING:
            break
        audio = _dip_around_peaks(audio)
    return limit_peak(audio, PEAK_CEILING)


def _dip_around_peaks(audio: Audio) -> Audio:
    window = round(LIMITER_SECONDS * audio.rate) | 1
    ceiling = np.float32(PEAK_CEILING)
    allowed = ceiling / np.maximum(np.abs(audio.samples), ceiling)
    gain = uniform_filter1d(minimum_filter1d(allowed, window), window)
    return Audio(audio.samples * gain, audio.rate)
