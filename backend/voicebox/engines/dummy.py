"""A tone for each word, and faults on request, for testing everything around the models."""

import os
import re
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voicebox.engines.base import Context
from voicebox.errors import Overran
from voicebox.utterance import Audio, Take, Utterance, Voice, WordTime

SAMPLE_RATE = 24_000
AMPLITUDE = 0.3
LOWEST_HZ, RANGE_HZ = 100, 200
CRASH_EXIT_CODE = 70


class DummyEngine:
    description = "tones"

    def __init__(self, context: Context) -> None:
        self._check_cancelled = context.check_cancelled

    def prepare(self, voice: Voice) -> int:
        """A number that stands for the voice: the same for the same recordings."""
        recordings = (Path(recording.path).read_bytes() for recording in voice.recordings)
        return zlib.crc32(repr((voice.preset, voice.description)).encode() + b"".join(recordings))

    def speak(self, utterance: Utterance, voice: int) -> Iterator[Take]:
        options = utterance.options
        self._work_for(options["delay_seconds"])
        fault = options["fault"] if options["fault_chunk"] == utterance.position else None
        _suffer(fault)
        seconds = options["word_seconds"] / utterance.speed
        times = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
        envelope = np.hanning(len(times)) * (0 if fault == "silence" else AMPLITUDE)
        for word in re.finditer(r"\S+", utterance.text):
            content = zlib.crc32(repr((word[0], utterance.language, utterance.instruct)).encode())
            random = np.random.default_rng([voice, utterance.seed, content])
            hertz = LOWEST_HZ + RANGE_HZ * random.random()
            tone = envelope * np.sin(2 * np.pi * hertz * times)
            audio = Audio(tone.astype(np.float32), SAMPLE_RATE)
            yield Take(audio, (WordTime(*word.span(), 0, audio.seconds),))
        if fault == "runaway" or (fault == "runaway_on_even_seeds" and utterance.seed % 2 == 0):
            raise Overran("its cap")

    def _work_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._check_cancelled()
            time.sleep(0.01)


def _suffer(fault: str | None) -> None:
    match fault:
        case "raise":
            raise RuntimeError("the dummy engine was asked to raise")
        case "out_of_memory":
            np.empty(sys.maxsize, np.uint8)
        case "crash":
            os._exit(CRASH_EXIT_CODE)
        case "hang":
            threading.Event().wait()
        case "spin":
            sum(range(sys.maxsize))  # Like native code, it lets no other thread run.


ENGINE = DummyEngine
