"""Sums clips on a timeline. That is a file, so neither length nor overlap costs memory."""

import struct
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np

from voicebox.utterance import Audio, Samples

RATE = 24_000
BLOCK_SAMPLES = 2**18
SAMPLE_BYTES = 4
WAV_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")


class Timeline:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.samples = 0

    def add(
        self, pieces: Iterable[Audio], start_ms: int, kept_ms: tuple[int, int | None], volume: float
    ) -> None:
        """`kept_ms` is the part of the source to use; None is its end."""
        first, last = (None if ms is None else ms * RATE // 1000 for ms in kept_ms)
        position, read = start_ms * RATE // 1000, 0
        for piece in pieces:
            kept = piece.samples[
                max(0, (first or 0) - read) : None if last is None else last - read
            ]
            if len(kept):
                mixed = self._read(position, len(kept)) + kept * np.float32(volume)
                self._file.seek(position * SAMPLE_BYTES)
                self._file.write(mixed.data)
                position += len(kept)
                self.samples = max(self.samples, position)
            read += len(piece.samples)
            if last is not None and read >= last:
                return

    @property
    def wav_bytes(self) -> int:
        return WAV_HEADER.size + 2 * self.samples

    def wav(self) -> Iterator[bytes]:
        """Scaled down if it would clip. The header is exact from the first byte that is sent."""
        peak = max((np.abs(block).max() for block in self._blocks()), default=0)
        size, pcm = self.wav_bytes, (1, 1, RATE, 2 * RATE, 2, 16)
        yield WAV_HEADER.pack(b"RIFF", size - 8, b"WAVEfmt ", 16, *pcm, b"data", 2 * self.samples)
        for block in self._blocks():
            scaled = np.rint(block * np.float32(2**15 / max(1, peak)))
            yield scaled.clip(-(2**15), 2**15 - 1).astype("<i2").tobytes()

    def _blocks(self) -> Iterator[Samples]:
        for position in range(0, self.samples, BLOCK_SAMPLES):
            yield self._read(position, min(BLOCK_SAMPLES, self.samples - position))

    def _read(self, position: int, count: int) -> Samples:
        samples = np.zeros(count, np.float32)
        self._file.seek(position * SAMPLE_BYTES)
        self._file.readinto(samples.data)  # type: ignore[attr-defined]
        return samples
