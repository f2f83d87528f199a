"""Trimming and levelling for a take that is heard before its end is known."""

import numpy as np

from voicebox.audio.edit import LEVEL_WINDOW_SECONDS, SILENCE_BELOW_PEAK_DB, trim_silence
from voicebox.audio.loudness import PEAK_CEILING, TARGET_LUFS
from voicebox.audio.meter import measure_loudness
from voicebox.utterance import Audio, Samples

# Until there is louder sound to judge by, anything under -55 dBFS is silence.
QUIETEST_POWER = 10 ** (-55 / 10)
# A breath is no guide to the level of a voice, so the gain is trusted only as sound adds up.
SURE_AFTER_SECONDS = 0.8
# People start louder than they go on.
OPENING_EXCESS_LU, OPENING_SECONDS = 1.5, 10
MEASURED_SECONDS = 20
GLIDE_SECONDS = 0.05
KNEE = 0.8 * PEAK_CEILING


class EdgeTrimmer:
    """Holds each silence back until sound follows it, so only the edges are ever cut."""

    def __init__(self, rate: int, lead_seconds: float, tail_seconds: float) -> None:
        self._window = round(LEVEL_WINDOW_SECONDS * rate)
        self._lead, self._tail = round(lead_seconds * rate), round(tail_seconds * rate)
        self._held: Samples = np.zeros(0, np.float32)
        self._threshold = QUIETEST_POWER
        self._has_begun = False

    def add(self, samples: Samples) -> Samples:
        held = np.concatenate([self._held, samples])
        whole = len(held) // self._window * self._window
        power = (held[:whole] ** 2).reshape(-1, self._window).mean(axis=1)
        floor = power.max(initial=0) * 10 ** (-SILENCE_BELOW_PEAK_DB / 10)
        self._threshold = max(self._threshold, floor)
        sounding = np.flatnonzero(power >= self._threshold) * self._window
        if not len(sounding):
            self._held = held
            return held[:0]
        start = 0 if self._has_begun else max(0, sounding[0] - self._lead)
        # The last sounding window stays, for the fade at the end.
        self._has_begun, self._held = True, held[sounding[-1] :]
        return held[start : sounding[-1]]

    def finish(self) -> Samples:
        return self._held[: self._window + self._tail] if self._has_begun else self._held


class GlidingLeveller:
    """Moves the gain smoothly to what the recent speech needs."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._recent: Samples = np.zeros(0, np.float32)
        self._gain = 1.0

    def level(self, samples: Samples) -> Samples:
        self._recent = np.concatenate([self._recent, samples])[-MEASURED_SECONDS * self._rate :]
        recent = Audio(self._recent, self._rate)
        before = self._gain
        if np.isfinite(loudness := measure_loudness(recent)):
            heard = trim_silence(recent, 0, 0).seconds
            usual = loudness - OPENING_EXCESS_LU * max(0, 1 - heard / OPENING_SECONDS)
            self._gain = 10 ** (min(1, heard / SURE_AFTER_SECONDS) * (TARGET_LUFS - usual) / 20)
        glide = np.minimum(
            np.arange(len(samples)) / min(len(samples), GLIDE_SECONDS * self._rate), 1
        )
        levelled = samples * (before + (self._gain - before) * glide)
        # A limiter would need the samples to come. This rounds off the rare peak instead.
        room, excess = PEAK_CEILING - KNEE, np.maximum(np.abs(levelled) - KNEE, 0)
        removed = np.sign(levelled) * (excess - room * np.tanh(excess / room))
        return np.subtract(levelled, removed, dtype=np.float32)
