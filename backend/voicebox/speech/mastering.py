"""Turns an engine's takes into one continuous recording, with the timings of its words."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from voicebox.audio.edit import limit_peak, trim_silence, trim_take
from voicebox.audio.flowing import EdgeTrimmer, GlidingLeveller
from voicebox.audio.loudness import Leveller
from voicebox.audio.splice import Splicer
from voicebox.audio.tempo import Tempo, change_tempo
from voicebox.speech.piece import Piece
from voicebox.speech.plan import Plan
from voicebox.text.chunks import Chunk
from voicebox.text.passages import Pause
from voicebox.text.sentences import Boundary
from voicebox.text.timings import locate
from voicebox.utterance import Audio, Samples, Take, WordTime

MAX_PEAK = 0.99
# How much of an engine's own silence is kept. It pauses as if every chunk were a sentence.
TAIL_SECONDS = {Boundary.SENTENCE: 5.0, Boundary.CLAUSE: 0.16, Boundary.WORD: 0.05}
LEAD_SECONDS = 5.0
BESIDE_EXACT_PAUSE_SECONDS = 0.04
SILENCE_BLOCK_SECONDS = 10


@dataclass
class Flow:
    """The take that is arriving in parts."""

    tempo: Tempo | None
    trimmer: EdgeTrimmer
    parts: list[Samples] = field(default_factory=list)
    start: float = 0


class Mastering:
    def __init__(self, plan: Plan, rate: int, stretch: float) -> None:
        """`stretch` is the part of the plan's speed that the engine has not applied."""
        self._plan, self._rate, self._stretch = plan, rate, stretch
        self._splicer = Splicer(rate, plan.crossfade_ms / 1000)
        self._leveller = Leveller() if plan.normalize else None
        self._glider = GlidingLeveller(rate) if plan.normalize else None
        self._flow: Flow | None = None
        self._last_end = self._progress = 0.0

    def add(self, chunk: Chunk, take: Take) -> Iterator[Piece]:
        yield from self._opening(chunk)
        if self._stretch != 1:
            take = change_tempo(take, self._stretch)
        take = trim_take(take, *self._edges(chunk))
        audio = (
            self._leveller.level(take.audio) if self._leveller else limit_peak(take.audio, MAX_PEAK)
        )
        start, ready = self._splicer.add(audio.samples)
        yield from self._ending(chunk, Take(audio, take.words), start, ready)

    def add_part(self, chunk: Chunk, part: Take | None) -> Iterator[Piece]:
        """For a take that comes in parts, and then None. It has one timing, at its end."""
        rate = self._rate
        if self._flow is None:
            yield from self._opening(chunk)
            tempo = Tempo(rate, self._stretch) if self._stretch != 1 else None
            self._flow = Flow(tempo, EdgeTrimmer(rate, *self._edges(chunk)))
        flow, samples = self._flow, part.audio.samples if part else np.zeros(0, np.float32)
        samples = flow.trimmer.add(flow.tempo.add(samples, not part) if flow.tempo else samples)
        if not part:
            samples, self._flow = np.concatenate([samples, flow.trimmer.finish()]), None
        if not len(samples):
            return
        samples = self._glider.level(samples) if self._glider else samples.clip(-MAX_PEAK, MAX_PEAK)
        start, ready = self._splicer.add(samples, opens=not flow.parts, closes=not part)
        flow.start = flow.start if flow.parts else start
        flow.parts.append(samples)
        if part:
            yield Piece(ready, self._progress)
        else:
            whole = Take(Audio(np.concatenate(flow.parts), rate))
            yield from self._ending(chunk, whole, flow.start, ready)

    def finish(self) -> Piece:
        return Piece(self._splicer.rest(0), progress=1)

    def _opening(self, chunk: Chunk) -> Iterator[Piece]:
        if not self._splicer.seconds:
            yield from self._silence(chunk.before)

    def _ending(self, chunk: Chunk, take: Take, start: float, ready: Audio) -> Iterator[Piece]:
        sound = _whole(chunk, take.audio)
        words = [self._placed(word, sound, start) for word in take.words or [sound]]
        self._progress = chunk.spoken.origin(0, len(chunk.spoken))[1] / len(self._plan.text)
        heading = (chunk.heading, start) if chunk.heading else None
        yield Piece(ready, self._progress, locate(self._plan.text, chunk, words), heading)
        yield from self._silence(chunk.after)

    def _edges(self, chunk: Chunk) -> tuple[float, float]:
        """How much silence the take may keep at its start and at its end."""
        lead = BESIDE_EXACT_PAUSE_SECONDS if chunk.before.exact else LEAD_SECONDS
        tail = TAIL_SECONDS[chunk.boundary] / self._plan.speed
        return lead, BESIDE_EXACT_PAUSE_SECONDS if chunk.after.exact else tail

    def _placed(self, word: WordTime, sound: WordTime, offset: float) -> WordTime:
        """On the recording's clock, within its take's sound and after the word before."""
        start = max(offset + min(max(word.start, sound.start), sound.end), self._last_end)
        self._last_end = max(start, offset + min(word.end, sound.end))
        return word._replace(start=start, end=self._last_end)

    def _silence(self, pause: Pause) -> Iterator[Piece]:
        left = pause.seconds if pause.exact else pause.seconds / self._plan.speed
        while left > 0:
            yield Piece(self._splicer.rest(min(left, SILENCE_BLOCK_SECONDS)), self._progress)
            left -= SILENCE_BLOCK_SECONDS


def _whole(chunk: Chunk, audio: Audio) -> WordTime:
    """The chunk as one word, from its first sound to its last."""
    start = audio.seconds - trim_silence(audio, 0, audio.seconds).seconds
    return WordTime(0, len(chunk.spoken), start, trim_silence(audio, audio.seconds, 0).seconds)
