"""Integrated loudness of mono audio, by ITU-R BS.1770."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from voicebox.utterance import Audio

# K-weighting, by the figures that pyloudnorm uses: Chatterbox's makers level samples with that.
SHELF_HERTZ, SHELF_DB, SHELF_Q = 1500, 4, 2**-0.5
HIGH_PASS_HERTZ, HIGH_PASS_Q = 38, 0.5
OFFSET_DB, ABSOLUTE_GATE_LUFS, RELATIVE_GATE_LU = -0.691, -70, -10
HOP_SECONDS, BLOCK_HOPS = 0.1, 4


def measure_loudness(audio: Audio) -> float:
    hop = round(HOP_SECONDS * audio.rate)
    # It needs one whole block, and repeating a shorter clip keeps its level.
    samples = np.resize(audio.samples, max(len(audio.samples), BLOCK_HOPS * hop))
    hops = BLOCK_HOPS + round((len(samples) / audio.rate - BLOCK_HOPS * HOP_SECONDS) / HOP_SECONDS)
    size = 1 << (len(samples) + hop).bit_length()  # With room for the filters to die away.
    spectrum = np.fft.rfft(samples, size) * _weighting(size, audio.rate)
    weighted = np.pad(np.fft.irfft(spectrum)[: len(samples)], (0, hop))
    power = (weighted[: hops * hop] ** 2).reshape(hops, hop).mean(axis=1)
    blocks = np.convolve(power, np.full(BLOCK_HOPS, 1 / BLOCK_HOPS), "valid")
    if not len(blocks := blocks[blocks > 10 ** ((ABSOLUTE_GATE_LUFS - OFFSET_DB) / 10)]):
        return -np.inf
    loud = blocks[blocks > blocks.mean() * 10 ** (RELATIVE_GATE_LU / 10)]
    return float(OFFSET_DB + 10 * np.log10(loud.mean()))


@lru_cache(8)
def _weighting(size: int, rate: int) -> NDArray[np.complex64]:
    """Each is an analogue filter, at the frequencies that the bilinear transform warps to."""
    warped = 1j * np.tan(np.pi * np.fft.rfftfreq(size))
    s, gain = warped / np.tan(np.pi * SHELF_HERTZ / rate), 10 ** (SHELF_DB / 40)
    damping = s * gain**0.5 / SHELF_Q
    shelf = gain * (gain * s**2 + damping + 1) / (s**2 + damping + gain)
    s = warped / np.tan(np.pi * HIGH_PASS_HERTZ / rate)
    return np.asarray(shelf * s**2 / (s**2 + s / HIGH_PASS_Q + 1), np.complex64)
