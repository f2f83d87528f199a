"""Integrated loudness of mono audio, by ITU-R BS.1770."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voicebox.utterance import Audio, Samples

# K-weighting, by the figures that pyloudnorm uses: Chatterbox's makers level samples with that.
SHELF_HERTZ, SHELF_DB, SHELF_Q = 1500, 4, 2**-0.5
HIGH_PASS_HERTZ, HIGH_PASS_Q = 38, 0.5
OFFSET_DB, ABSOLUTE_GATE_LUFS, RELATIVE_GATE_LU = -0.691, -70, -10
HOP_SECONDS, BLOCK_HOPS = 0.1, 4
DECAY_SECONDS = 0.07  # The filters have forgotten a sample by then.


def measure_loudness(audio: Audio) -> float:
    hop = round(HOP_SECONDS * audio.rate)
    # It needs one whole block, and repeating a shorter clip keeps its level.
    samples = np.resize(audio.samples, max(len(audio.samples), BLOCK_HOPS * hop))
    hops = BLOCK_HOPS + round((len(samples) / audio.rate - BLOCK_HOPS * HOP_SECONDS) / HOP_SECONDS)
    weighted = np.pad(_weighted(samples, audio.rate), (0, hop))[: hops * hop].reshape(hops, hop)
    power = np.einsum("ij,ij->i", weighted, weighted) / hop
    blocks = np.convolve(power, np.full(BLOCK_HOPS, 1 / BLOCK_HOPS), "valid")
    if not len(blocks := blocks[blocks > 10 ** ((ABSOLUTE_GATE_LUFS - OFFSET_DB) / 10)]):
        return -np.inf
    loud = blocks[blocks > blocks.mean() * 10 ** (RELATIVE_GATE_LU / 10)]
    return float(OFFSET_DB + 10 * np.log10(loud.mean()))


def _weighted(samples: Samples, rate: int) -> Samples:
    """Many short transforms are much quicker than one long one."""
    decay = round(DECAY_SECONDS * rate)
    size = 1 << (3 * decay).bit_length()
    step = size - decay
    blocks = sliding_window_view(np.pad(samples, (decay, -len(samples) % step)), size)[::step]
    spectra = np.fft.rfft(blocks, norm="ortho")
    spectra *= _weighting(size, rate)
    filtered = np.fft.irfft(spectra, norm="ortho")[:, decay:]
    return np.ascontiguousarray(filtered, np.float32).ravel()[: len(samples)]


@lru_cache(8)
def _weighting(size: int, rate: int) -> NDArray[np.complex64]:
    """Each is an analogue filter, at the frequencies that the bilinear transform warps to."""
    warped = 1j * np.tan(np.pi * np.fft.rfftfreq(size))
    s, gain = warped / np.tan(np.pi * SHELF_HERTZ / rate), 10 ** (SHELF_DB / 40)
    damping = s * gain**0.5 / SHELF_Q
    shelf = gain * (gain * s**2 + damping + 1) / (s**2 + damping + gain)
    s = warped / np.tan(np.pi * HIGH_PASS_HERTZ / rate)
    return np.asarray(shelf * s**2 / (s**2 + s / HIGH_PASS_Q + 1), np.complex64)
