"""Sets a clip's loudness by ITU-R BS.1770 without clipping it."""

import numpy as np

from voicebox.audio.edit import limit_peak
from voicebox.audio.meter import measure_loudness
from voicebox.utterance import Audio

# Mono at this level plays as loud as the -16 LUFS that is usual for stereo speech.
TARGET_LUFS = -19.0
PEAK_CEILING = 10 ** (-1 / 20)
LIMITER_SECONDS = 0.02
# Limiting takes away a little loudness, which the next round restores.
ROUNDS = 3
TOLERANCE_LU = 0.1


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
        return normalize(audio, loudness + gain, loudness)


def normalize(audio: Audio, target: float = TARGET_LUFS, known: float | None = None) -> Audio:
    """`known` is its loudness, if that has been measured."""
    for _ in range(ROUNDS):
        shortfall = target - (measure_loudness(audio) if known is None else known)
        if not TOLERANCE_LU < abs(shortfall) < np.inf:
            break
        audio = Audio(audio.samples * np.float32(10 ** (shortfall / 20)), audio.rate)
        if np.abs(audio.samples).max() <= PEAK_CEILING:
            break
        audio, known = _dip_around_peaks(audio), None
    return limit_peak(audio, PEAK_CEILING)


def _dip_around_peaks(audio: Audio) -> Audio:
    window = round(LIMITER_SECONDS * audio.rate) | 1
    ceiling = np.float32(PEAK_CEILING)
    allowed = ceiling / np.maximum(np.abs(audio.samples), ceiling)
    # The least within a window of each sample, by windows that double, and then the mean of that.
    lowest, width = np.pad(allowed, window - 1, constant_values=1), 1
    while step := min(width, window - width):
        lowest, width = np.minimum(lowest[:-step], lowest[step:]), width + step
    sums = np.concatenate([[0], np.cumsum(lowest, dtype=np.float64)])
    gain = (sums[window:] - sums[:-window]) / window
    return Audio(np.multiply(audio.samples, gain, dtype=np.float32), audio.rate)
