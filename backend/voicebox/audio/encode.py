"""Writes audio as it arrives, to a file or to a stream."""

import io
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, BinaryIO

import av
import numpy as np

from voicebox.audio.formats import Format
from voicebox.audio.frames import frame_of
from voicebox.utterance import Audio, Samples

if TYPE_CHECKING:
    from av.container import Chapter

# "bitexact" leaves out FFmpeg's name, so a WAV has the plain 44-byte header.
CONTAINER_OPTIONS = {"fflags": "+bitexact", "flush_packets": "1"}
INAUDIBLE = 0.01
MILLISECOND = Fraction(1, 1000)


class Outlet(io.RawIOBase):
    """A destination that cannot seek, from which the bytes so far can be taken."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self._pending += content
        return len(content)

    def take(self) -> bytes:
        taken, self._pending = bytes(self._pending), bytearray()
        return taken


class Encoder:
    def __init__(self, form: Format, destination: BinaryIO | Outlet, rate: int) -> None:
        options = CONTAINER_OPTIONS | form.options
        self._container = av.open(destination, "w", form.container, container_options=options)
        stream = self._container.add_stream(
            form.codec, form.rate or rate, dict(form.codec_options), layout="mono"
        )
        assert isinstance(stream, av.AudioStream)
        if form.bit_rate:
            stream.bit_rate = form.bit_rate
        self._stream, self._rate = stream, rate
        self._container.start_encoding()
        self._delay = form.delay_in_file if destination.seekable() else form.delay_in_stream
        self._held: Samples = np.zeros(0, np.float32)
        self._encoded = 0

    def write(self, audio: Audio) -> None:
        samples = np.concatenate([self._held, audio.samples.clip(-1, 1)])
        ready = max(0, len(samples) - 2 * self._delay)
        self._encode(samples[:ready])
        self._held = samples[ready:]

    def close(self, chapters: Sequence[tuple[str, float]] = ()) -> None:
        """`chapters` are titles with their starts in seconds."""
        self._encode(self._held[: len(self._held) - self._surplus()])
        self._container.mux(self._stream.encode(None))
        if chapters:
            self._container.set_chapters(_chapter_list(chapters, self._encoded / self._rate))
        self._container.close()

    def abandon(self) -> None:
        """Left to the garbage collector, it would write its ending to a file long closed."""
        with suppress(av.FFmpegError, OSError):
            self._container.close()

    def _encode(self, samples: Samples) -> None:
        if len(samples):
            frame = frame_of(samples, self._rate)
            frame.pts, frame.time_base = self._encoded, Fraction(1, self._rate)
            self._container.mux(self._stream.encode(frame))
            self._encoded += len(samples)

    def _surplus(self) -> int:
        """Final silence that makes up for the codec's delay, to the nearest whole frame."""
        if not self._delay:
            return 0
        total, frame = self._encoded + len(self._held), self._stream.codec_context.frame_size
        wanted = total + self._delay - round(total / frame) * frame
        sounding = np.flatnonzero(np.abs(self._held) > INAUDIBLE)
        silent = len(self._held) - (sounding[-1] + 1 if len(sounding) else 0)
        return int(min(wanted, silent))


def _chapter_list(chapters: Sequence[tuple[str, float]], seconds: float) -> list["Chapter"]:
    ends = [*(start for _, start in chapters[1:]), seconds]
    return [
        {
            "id": index,
            "start": round(start / MILLISECOND),
            "end": round(end / MILLISECOND),
            "time_base": MILLISECOND,
            "metadata": {"title": title},
        }
        for index, ((title, start), end) in enumerate(zip(chapters, ends, strict=True))
    ]
