"""Turns an upload into a recording fit to clone a voice from."""

from typing import BinaryIO

import numpy as np

from voicebox.audio.decode import decode
from voicebox.audio.edit import limit_peak, trim_silence
from voicebox.errors import InvalidInput
from voicebox.utterance import Audio

SAMPLE_RATE = 24_000
MIN_SECONDS, MAX_SECONDS = 2, 30
MIN_RMS = 0.01
MAX_PEAK = 0.95
EDGE_SECONDS = 0.1
# Before trimming. It bounds the work that a small, highly compressed file can cause.
MAX_DECODED_SECONDS = 300


def prepare_reference(file: BinaryIO) -> Audio:
    samples = decode(file, SAMPLE_RATE, MAX_DECODED_SECONDS).samples
    if not len(samples):
        raise InvalidInput("the file holds no audio")
    centred = Audio(samples - np.float32(samples.mean(dtype=np.float64)), SAMPLE_RATE)
    audio = trim_silence(limit_peak(centred, MAX_PEAK), EDGE_SECONDS, EDGE_SECONDS)
    _check(audio)
    return audio


def _check(audio: Audio) -> None:
    rms = float(np.sqrt(np.mean(audio.samples**2)))
    if rms < MIN_RMS:
        raise InvalidInput(f"too quiet or silent: its RMS level is {rms:.4f}, under {MIN_RMS}")
    if not MIN_SECONDS <= audio.seconds <= MAX_SECONDS:
        fault = "short" if audio.seconds < MIN_SECONDS else "long"
        raise InvalidInput(
            f"too {fault}: {audio.seconds:.2f} s without the silence at its ends, "
            f"and it must be {MIN_SECONDS} to {MAX_SECONDS} s"
        )
