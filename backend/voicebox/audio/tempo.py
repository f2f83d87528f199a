"""Changes the pace of speech and keeps its pitch."""

import av
import numpy as np

from voicebox.audio.frames import frame_of
from voicebox.utterance import Audio, Take

# The filter holds back about a window of sound at the end, so silence is put there.
FLUSH_SECONDS = 0.25


def change_tempo(take: Take, factor: float) -> Take:
    samples, rate = take.audio.samples, take.audio.rate
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=rate, format="flt", layout="mono"),
        # One stage reaches only from half to double without skipping sound.
        *(graph.add("atempo", str(stage)) for stage in _stages(factor)),
        graph.add("abuffersink"),
    ).configure()
    graph.push(frame_of(np.pad(samples, (0, round(FLUSH_SECONDS * factor * rate))), rate))
    graph.push(None)
    pieces = []
    try:
        while isinstance(frame := graph.pull(), av.AudioFrame):
            pieces.append(frame.to_ndarray()[0])
    except av.EOFError:
        pass
    stretched = np.concatenate(pieces, dtype=np.float32)[: round(len(samples) / factor)]
    words = tuple(w._replace(start=w.start / factor, end=w.end / factor) for w in take.words)
    return Take(Audio(stretched, rate), words)


def _stages(factor: float) -> list[float]:
    return [factor] if 0.5 <= factor <= 2 else [factor**0.5] * 2
