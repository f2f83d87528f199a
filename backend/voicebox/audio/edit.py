"""Trimming, joining and scaling."""

import numpy as np

from voicebox.utterance import Audio, Samples

SILENCE_BELOW_PEAK_DB = 40
LEVEL_WINDOW_SECONDS = 0.01


def trim_silence(audio: Audio, lead_seconds: float, tail_seconds: float) -> Audio:
    """Keeps at most this much of the silence at each end. Inner pauses are never touched."""
    window = round(LEVEL_WINDOW_SECONDS * audio.rate)
    power = np.add.reduceat(audio.samples**2, np.arange(0, len(audio.samples), window))
    sounding = np.flatnonzero(power >= power.max() * 10 ** (-SILENCE_BELOW_PEAK_DB / 10))
    start = max(0, sounding[0] * window - round(lead_seconds * audio.rate))
    stop = (sounding[-1] + 1) * window + round(tail_seconds * audio.rate)
    return Audio(audio.samples[start:stop], audio.rate)


def limit_peak(audio: Audio, ceiling: float) -> Audio:
    """Scales the whole clip down if it reaches past `ceiling`."""
    peak = float(np.abs(audio.samples).max())
    return audio if peak <= ceiling else Audio(audio.samples * (ceiling / peak), audio.rate)


def join(chunks: list[Audio], crossfade_seconds: float = 0) -> Audio:
    """Overlaps neighbours with a linear fade, by at most half of the shorter one."""
    rate = chunks[0].rate
    pieces: list[Samples] = []
    previous = chunks[0].samples[:0]
    for chunk in chunks:
        samples = chunk.samples
        overlap = min(round(crossfade_seconds * rate), len(previous) // 2, len(samples) // 2)
        rise = np.linspace(0, 1, overlap, dtype=np.float32)
        kept = len(previous) - overlap
        pieces += previous[:kept], previous[kept:] * (1 - rise) + samples[:overlap] * rise
        previous = samples[overlap:]
    return Audio(np.concatenate([*pieces, previous]), rate)
