"""Changes the pace of speech and keeps its pitch."""

from contextlib import suppress

import av
import numpy as np

from voicebox.audio.frames import frame_of
from voicebox.utterance import Audio, Samples, Take

# The filter holds back about a window of sound at the end, so silence is put there.
FLUSH_SECONDS = 0.25


class Tempo:
    """For one take, whole or in parts."""

    def __init__(self, rate: int, factor: float) -> None:
        self._rate, self._factor = rate, factor
        self._taken = self._given = 0
        self._graph = graph = av.filter.Graph()
        graph.link_nodes(
            graph.add_abuffer(sample_rate=rate, format="flt", layout="mono"),
            # One stage reaches only from half to double without skipping sound.
            *(graph.add("atempo", str(stage)) for stage in _stages(factor)),
            graph.add("abuffersink"),
        ).configure()

    def add(self, samples: Samples, is_last: bool) -> Samples:
        self._taken += len(samples)
        if is_last:
            samples = np.pad(samples, (0, round(FLUSH_SECONDS * self._factor * self._rate)))
        if len(samples):
            self._graph.push(frame_of(samples, self._rate))
        if is_last:
            self._graph.push(None)
        pieces = [samples[:0]]
        with suppress(av.EOFError, av.BlockingIOError):
            while isinstance(frame := self._graph.pull(), av.AudioFrame):
                pieces.append(frame.to_ndarray()[0])
        stretched = np.concatenate(pieces, dtype=np.float32)
        if is_last:
            stretched = stretched[: max(0, round(self._taken / self._factor) - self._given)]
        self._given += len(stretched)
        return stretched


def change_tempo(take: Take, factor: float) -> Take:
    rate = take.audio.rate
    stretched = Tempo(rate, factor).add(take.audio.samples, is_last=True)
    words = tuple(w._replace(start=w.start / factor, end=w.end / factor) for w in take.words)
    return Take(Audio(stretched, rate), words)


def _stages(factor: float) -> list[float]:
    return [factor] if 0.5 <= factor <= 2 else [factor**0.5] * 2
