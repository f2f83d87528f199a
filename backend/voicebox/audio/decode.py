"""Reads an uploaded recording, whatever its name says it is."""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import BinaryIO

import av
import numpy as np

from voicebox.errors import InvalidInput
from voicebox.utterance import Audio

# Playlist formats are left out: they make FFmpeg open the files and addresses that they list.
CONTAINERS = "wav,w64,aiff,caf,flac,mp3,aac,mov,ogg,matroska,amr"
# Recorders and taggers often leave a broken frame at either end. More is real damage.
MAX_DAMAGED_PACKETS = 2
MAX_CHANNELS = 32
# Of all channels, for each second that is allowed: stereo at 192 kHz may take the whole time.
MAX_SAMPLES_PER_SECOND = 400_000
RATES = range(1000, 768_001)
OPTIONS = {
    "format_whitelist": CONTAINERS,
    "protocol_whitelist": "none",  # It reads the file that it is given, and opens nothing.
    "max_pixels": "1",  # It would decode cover art and video to learn their size.
    "max_size": str(2**16),  # Of a WAV's packets. Each costs as much in Python, however small.
    "max_probe_packets": "1",  # It would search 32 of them for another format hidden in a WAV.
}


def decode(file: BinaryIO, rate: int, max_seconds: float) -> Audio:
    pieces = (piece.samples for piece in decoded_pieces(file, rate, max_seconds))
    return Audio(np.concatenate([np.zeros(0, np.float32), *pieces]), rate)


def decoded_pieces(file: BinaryIO, rate: int | None, max_seconds: float) -> Iterator[Audio]:
    """The first audio stream, with its channels averaged; without a rate, at its first."""
    try:
        for (*_, own_rate), frames in groupby(_frames(file, max_seconds), _frame_format):
            rate = rate or own_rate
            resampler = av.AudioResampler("fltp", rate=rate)
            for frame in chain.from_iterable(map(resampler.resample, chain(frames, [None]))):
                samples = frame.to_ndarray().mean(axis=0, dtype=np.float32)
                if not np.isfinite(samples).all():
                    raise InvalidInput("the file is damaged: some of its samples are not numbers")
                yield Audio(samples, rate)
    except av.FFmpegError as error:
        raise InvalidInput(
            "could not decode the file: it is damaged, or is not "
            "wav, mp3, m4a, ogg, flac, aac, webm or opus"
        ) from error


def _frame_format(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _frames(file: BinaryIO, max_seconds: float) -> Iterator[av.AudioFrame]:
    seconds, samples, damaged = 0.0, 0, 0
    with av.open(file, "r", options=OPTIONS, metadata_errors="ignore") as container:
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
                if frame.sample_rate not in RATES or frame.layout.nb_channels > MAX_CHANNELS:
                    raise InvalidInput(
                        f"the file claims {frame.layout.nb_channels} channels at "
                        f"{frame.sample_rate} Hz, which no recording of a voice has"
                    )
                seconds += frame.samples / frame.sample_rate
                if seconds > max_seconds:
                    raise InvalidInput(f"too long: it runs for over {max_seconds:g} s")
                samples += frame.samples * frame.layout.nb_channels
                if samples > max_seconds * MAX_SAMPLES_PER_SECOND:
                    raise InvalidInput(f"too long for its rate and channels: over {seconds:.0f} s")
                yield frame
