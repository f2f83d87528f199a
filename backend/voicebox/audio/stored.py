"""Reads and writes the audio files that the library keeps, a block at a time."""

from collections.abc import Generator, Iterable
from pathlib import Path
from typing import BinaryIO

from voicebox.audio.decode import decoded_pieces
from voicebox.audio.encode import Encoder
from voicebox.audio.formats import FORMATS, Format
from voicebox.errors import InvalidInput, NotFound
from voicebox.utterance import Audio


def read_stored(path: Path, rate: int | None = None) -> Generator[Audio, None, None]:
    """Only for a file that we wrote, or that the confined decoder has got through."""
    try:
        with path.open("rb") as file:
            yield from decoded_pieces(file, rate, float("inf"))
    except FileNotFoundError:
        raise NotFound("Audio file not found") from None


def write_audio(pieces: Iterable[Audio], file: BinaryIO, form: Format = FORMATS["wav"]) -> float:
    """Returns its length in seconds."""
    encoder, samples = None, 0
    try:
        for piece in pieces:
            encoder = encoder or Encoder(form, file, piece.rate)
            encoder.write(piece)
            samples += len(piece.samples)
        if not (encoder and samples):
            raise InvalidInput("the file holds no audio: it is empty or corrupt")
        encoder.close()
    except BaseException:
        if encoder:
            encoder.abandon()
        raise
    return samples / piece.rate
