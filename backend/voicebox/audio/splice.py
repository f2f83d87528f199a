"""Joins pieces of audio as they arrive, without clicks."""

import numpy as np

from voicebox.utterance import Audio, Samples

EDGE_FADE_SECONDS = 0.004


class Splicer:
    """Overlaps neighbours with a linear fade, by at most half of the shorter one."""

    def __init__(self, rate: int, crossfade_seconds: float) -> None:
        self._rate = rate
        self._crossfade = round(crossfade_seconds * rate)
        self._held: Samples = np.zeros(0, np.float32)
        self._released = 0

    @property
    def seconds(self) -> float:
        """Of the audio handed back so far."""
        return self._released / self._rate

    def add(self, samples: Samples, opens: bool = True, closes: bool = True) -> tuple[float, Audio]:
        """When these samples start, and the audio that no later piece can change.

        A piece that comes in parts `opens` with its first and `closes` with its last.
        """
        if not opens:
            samples, self._held = np.concatenate([self._held, samples]), self._held[:0]
        samples = self._with_soft_edges(samples, opens, closes)
        overlap = min(len(self._held), len(samples) // 2)
        alone = len(self._held) - overlap
        start = (self._released + alone) / self._rate
        rise = np.linspace(0, 1, overlap, dtype=np.float32)
        mixed = self._held[alone:] * (1 - rise) + samples[:overlap] * rise
        settled = len(samples) - min(self._crossfade, (len(samples) - overlap) // 2)
        ready = np.concatenate([self._held[:alone], mixed, samples[overlap:settled]])
        self._held = samples[settled:]
        return start, self._release(ready)

    def rest(self, seconds: float) -> Audio:
        """Ends the last piece, and follows it with silence."""
        held, self._held = self._held, self._held[:0]
        return self._release(np.pad(held, (0, round(seconds * self._rate))))

    def _release(self, samples: Samples) -> Audio:
        self._released += len(samples)
        return Audio(samples, self._rate)

    def _with_soft_edges(self, samples: Samples, opens: bool, closes: bool) -> Samples:
        length = min(round(EDGE_FADE_SECONDS * self._rate), len(samples) // 2)
        rise, faded = np.linspace(0, 1, length, dtype=np.float32), samples.copy()
        if opens:
            faded[:length] *= rise
        if closes:
            faded[len(faded) - length :] *= rise[::-1]
        return faded
