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


def measure_loudness(audio: Audio) -> float:
    meter = pyloudnorm.Meter(audio.rate)
    # The meter needs one whole block, and repeating a shorter clip keeps its level.
    length = max(len(audio.samples), round(meter.block_size * audio.rate) + 1)
    return float(meter.integrated_loudness(np.resize(audio.samples, length)))


def normalize(audio: Audio) -> Audio:
    loudness = measure_loudness(audio)
    if not np.isfinite(loudness):
        return audio
    samples = audio.samples * np.float32(10 ** ((TARGET_LUFS - loudness) / 20))
    if np.abs(samples).max() > PEAK_CEILING:
        # Dipping around each peak keeps the loudness; scaling everything down would not.
        window = round(LIMITER_SECONDS * audio.rate) | 1
        allowed = np.float32(PEAK_CEILING) / np.maximum(np.abs(samples), np.float32(PEAK_CEILING))
        samples *= uniform_filter1d(minimum_filter1d(allowed, window), window)
    return limit_peak(Audio(samples, audio.rate), PEAK_CEILING)
