"""Turns an engine's takes into one continuous recording, with the timings of its words."""

from collections.abc import Iterator

from voicebox.audio.edit import limit_peak, trim_silence, trim_take
from voicebox.audio.loudness import Leveller
from voicebox.audio.splice import Splicer
from voicebox.audio.tempo import change_tempo
from voicebox.speech.piece import Piece
from voicebox.speech.plan import Plan
from voicebox.text.chunks import Chunk
from voicebox.text.passages import Pause
from voicebox.text.sentences import Boundary
from voicebox.text.timings import locate
from voicebox.utterance import Audio, Take, WordTime

MAX_PEAK = 0.99
# How much of an engine's own silence is kept. It pauses as if every chunk were a sentence.
TAIL_SECONDS = {Boundary.SENTENCE: 5.0, Boundary.CLAUSE: 0.16, Boundary.WORD: 0.05}
LEAD_SECONDS = 5.0
BESIDE_EXACT_PAUSE_SECONDS = 0.04
SILENCE_BLOCK_SECONDS = 10


class Mastering:
    def __init__(self, plan: Plan, rate: int, stretch: float) -> None:
        """`stretch` is the part of the plan's speed that the engine has not applied."""
        self._plan, self._stretch = plan, stretch
        self._splicer = Splicer(rate, plan.crossfade_ms / 1000)
        self._leveller = Leveller() if plan.normalize else None
        self._last_end = self._progress = 0.0

    def add(self, chunk: Chunk, take: Take) -> Iterator[Piece]:
        if not self._splicer.seconds:
            yield from self._silence(chunk.before)
        take = self._paced(chunk, take)
        audio = (
            self._leveller.level(take.audio) if self._leveller else limit_peak(take.audio, MAX_PEAK)
        )
        start, ready = self._splicer.add(audio.samples)
        sound = _whole(chunk, audio)
        words = [self._placed(word, sound, start) for word in take.words or [sound]]
        self._progress = chunk.spoken.origin(0, len(chunk.spoken))[1] / len(self._plan.text)
        heading = (chunk.heading, start) if chunk.heading else None
        yield Piece(ready, self._progress, locate(self._plan.text, chunk, words), heading)
        yield from self._silence(chunk.after)

    def finish(self) -> Piece:
        return Piece(self._splicer.rest(0), progress=1)

    def _paced(self, chunk: Chunk, take: Take) -> Take:
        if self._stretch != 1:
            take = change_tempo(take, self._stretch)
        lead = BESIDE_EXACT_PAUSE_SECONDS if chunk.before.exact else LEAD_SECONDS
        tail = TAIL_SECONDS[chunk.boundary] / self._plan.speed
        return trim_take(take, lead, BESIDE_EXACT_PAUSE_SECONDS if chunk.after.exact else tail)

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
