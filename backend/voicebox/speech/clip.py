"""Writes speech to files as it is made. They appear whole, or not at all."""

import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from voicebox.audio.formats import FORMATS
from voicebox.files import atomic_file
from voicebox.speech.piece import Piece
from voicebox.text.timings import encode_timings

if TYPE_CHECKING:
    from voicebox.audio.encode import Encoder


class Discarded(Exception):
    pass


class Clip:
    """Its methods block. A cancelled `add` may still be running in its thread, hence the lock."""

    def __init__(self, audio: Path, timings: Path, scratch: Path | None = None) -> None:
        self._audio_path, self._timings_path, self._scratch = audio, timings, scratch
        self._files = ExitStack()
        self._open: tuple[Encoder, BinaryIO] | None = None
        self._lock = threading.Lock()
        self._is_discarded = False
        self.seconds = 0.0
        self._samples = 0

    def add(self, piece: Piece) -> None:
        with self._lock:
            if not self._is_discarded:
                encoder, timings = self._open = self._open or self._open_files(piece.audio.rate)
                encoder.write(piece.audio)
                timings.write(encode_timings(piece.timings))
                self._samples += len(piece.audio.samples)
                self.seconds = self._samples / piece.audio.rate

    def finish(self, chapters: list[tuple[str, float]] | None = None) -> None:
        assert self._open
        with self._files:
            self._open[0].close(chapters or ())

    def discard(self) -> None:
        with self._lock, suppress(Discarded, OSError), self._files:
            self._is_discarded = True
            if self._open:
                self._open[0].abandon()
            raise Discarded

    def _open_files(self, rate: int) -> tuple["Encoder", BinaryIO]:
        from voicebox.audio.encode import Encoder

        audio, timings = (
            self._files.enter_context(atomic_file(path, self._scratch))
            for path in (self._audio_path, self._timings_path)
        )
        return Encoder(FORMATS[self._audio_path.suffix[1:].lower()], audio, rate), timings
