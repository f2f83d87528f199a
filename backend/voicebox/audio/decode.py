"""Reads an uploaded recording, whatever its name says it is."""

from collections.abc import Iterator
from itertools import groupby
from typing import BinaryIO

import av
import numpy as np

from voicebox.errors import InvalidInput
from voicebox.utterance import Audio

# Playlist formats are left out: they make FFmpeg open the files and addresses that they list.
CONTAINERS = "wav,w64,aiff,caf,flac,mp3,aac,mov,ogg,matroska,amr"
# Recorders and taggers often leave a broken frame at either end. More is real damage.
MAX_DAMAGED_PACKETS = 2


def decode(file: BinaryIO, rate: int, max_seconds: float) -> Audio:
    """The first audio stream, with its channels averaged."""
    pieces = [np.zeros(0, np.float32)]
    try:
        for _, frames in groupby(_frames(file, max_seconds), _frame_format):
            resampler = av.AudioResampler("fltp", rate=rate)
            resampled = [out for frame in frames for out in resampler.resample(frame)]
            resampled += resampler.resample(None)
            pieces += (frame.to_ndarray().mean(axis=0, dtype=np.float32) for frame in resampled)
    except av.FFmpegError as error:
        raise InvalidInput(
            "could not decode the file: it is damaged, or is not "
            "wav, mp3, m4a, ogg, flac, aac, webm or opus"
        ) from error
    samples = np.concatenate(pieces)
    if not np.isfinite(samples).all():
        raise InvalidInput("the file is damaged: some of its samples are not numbers")
    return Audio(samples, rate)


def _frame_format(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _frames(file: BinaryIO, max_seconds: float) -> Iterator[av.AudioFrame]:
    options = {"format_whitelist": CONTAINERS}
    seconds, damaged = 0.0, 0
    with av.open(file, "r", container_options=options, metadata_errors="ignore") as container:
        if not container.streams.audio:
            return
        for packet in container.demux(container.streams.audio[0]):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                damaged += 1
                if damaged > MAX_DAMAGED_PACKETS:
                    raise
                continue
            for frame in frames:
                seconds += frame.samples / frame.sample_rate
                if seconds > max_seconds:
                    raise InvalidInput(f"too long: it runs for over {max_seconds:g} s")
                yield frame
