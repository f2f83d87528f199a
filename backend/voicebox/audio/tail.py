"""Takes away the hiss and breath that a model goes on making after its last word."""

import numpy as np

from voicebox.utterance import Audio, Samples

HOP_SECONDS, WINDOW_HOPS = 0.02, 3
# Below the peak, in dB: anything this loud is speech, and so is anything this loud with a pitch.
LOUD_DB, PITCHED_DB = 20, 45
LOWEST_HZ, HIGHEST_HZ, PITCHED_CORRELATION = 60, 500, 0.45
# It holds the last consonants, as in "sixths", and the pause after a sentence.
KEPT_SECONDS, FADE_SECONDS = 0.5, 0.1


def without_trailing_noise(audio: Audio) -> Audio:
    """It works back from the end, so a pause of any length before a word stays, with the word."""
    hop = round(HOP_SECONDS * audio.rate)
    padded = np.pad(audio.samples, (0, WINDOW_HOPS * hop))
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW_HOPS * hop)[::hop]
    power = frames.var(axis=1)
    is_loud, is_audible = (power >= power.max() * 10 ** (-db / 10) for db in (LOUD_DB, PITCHED_DB))
    for index in reversed(np.flatnonzero(is_audible)):
        if is_loud[index] or _has_pitch(frames[index], audio.rate):
            return _faded_out(audio, (index + 1) * hop + round(KEPT_SECONDS * audio.rate))
    return audio


def _has_pitch(frame: Samples, rate: int) -> bool:
    spectrum = np.fft.rfft(frame - frame.mean(), 2 * len(frame))
    correlation = np.fft.irfft(np.abs(spectrum) ** 2)
    periods = slice(rate // HIGHEST_HZ, rate // LOWEST_HZ)
    return bool(correlation[periods].max() > PITCHED_CORRELATION * correlation[0])


def _faded_out(audio: Audio, end: int) -> Audio:
    if end >= len(audio.samples):
        return audio
    gain = np.minimum(np.arange(end, 0, -1) / (FADE_SECONDS * audio.rate), 1)
    return Audio(np.multiply(audio.samples[:end], gain, dtype=np.float32), audio.rate)
