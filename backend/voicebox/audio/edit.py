"""Trimming and scaling."""

import numpy as np

from voicebox.utterance import Audio, Take

SILENCE_BELOW_PEAK_DB = 40
LEVEL_WINDOW_SECONDS = 0.01


def trim_silence(audio: Audio, lead_seconds: float, tail_seconds: float) -> Audio:
    """Keeps at most this much of the silence at each end. Inner pauses are never touched."""
    return Audio(audio.samples[_kept(audio, lead_seconds, tail_seconds)], audio.rate)


def trim_take(take: Take, lead_seconds: float, tail_seconds: float) -> Take:
    kept, rate = _kept(take.audio, lead_seconds, tail_seconds), take.audio.rate
    words = tuple(word.shifted(-kept.start / rate) for word in take.words)
    return Take(Audio(take.audio.samples[kept], rate), words)


def _kept(audio: Audio, lead_seconds: float, tail_seconds: float) -> slice:
    window = round(LEVEL_WINDOW_SECONDS * audio.rate)
    power = np.add.reduceat(audio.samples**2, np.arange(0, len(audio.samples), window))
    sounding = np.flatnonzero(power >= power.max() * 10 ** (-SILENCE_BELOW_PEAK_DB / 10))
    start = max(0, sounding[0] * window - round(lead_seconds * audio.rate))
    stop = (sounding[-1] + 1) * window + round(tail_seconds * audio.rate)
    return slice(int(start), int(stop))


def limit_peak(audio: Audio, ceiling: float) -> Audio:
    """Scales the whole clip down if it reaches past `ceiling`."""
    peak = float(np.abs(audio.samples).max())
    return audio if peak <= ceiling else Audio(audio.samples * (ceiling / peak), audio.rate)
