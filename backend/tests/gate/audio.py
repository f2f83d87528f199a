"""Whether a WAV could be the gate's sentence. It cannot tell what was said."""

import io
import math
import wave
from array import array

from gate import RowFailure

# Nine words take about three seconds.
MIN_SECONDS, MAX_SECONDS = 1.0, 12.0
MIN_RMS = 0.005
FULL_SCALE = 2**15
CLIPPED_ABOVE = 0.999
MAX_CLIPPED_SHARE = 0.0005


def read_audio(content: bytes) -> tuple[bytes, float]:
    """Its samples, and its length in seconds."""
    try:
        with wave.open(io.BytesIO(content)) as file:
            header = file.getparams()
            pcm = file.readframes(header.nframes)
    except (wave.Error, EOFError) as error:
        raise RowFailure(f"The audio is not a decodable WAV: {error}") from error
    if (header.nchannels, header.sampwidth) != (1, 2) or not header.framerate:
        raise RowFailure("The audio is not mono 16-bit PCM")
    if len(pcm) != 2 * header.nframes:
        raise RowFailure("The audio is cut off: it is shorter than its header says")
    if not pcm:
        raise RowFailure("The audio is empty")
    return pcm, header.nframes / header.framerate


def check_audio(content: bytes) -> float:
    """Returns its length in seconds."""
    pcm, seconds = read_audio(content)
    if not MIN_SECONDS <= seconds <= MAX_SECONDS:
        fault = "short" if seconds < MIN_SECONDS else "long"
        raise RowFailure(f"The audio is implausibly {fault}: {seconds:.2f} s")
    samples = [sample / FULL_SCALE for sample in array("h", pcm)]
    offset = sum(samples) / len(samples)
    rms = math.sqrt(sum((sample - offset) ** 2 for sample in samples) / len(samples))
    if rms < MIN_RMS:
        raise RowFailure(f"The audio is silent: RMS {rms:.4f}")
    clipped = sum(abs(sample) > CLIPPED_ABOVE for sample in samples) / len(samples)
    if clipped > MAX_CLIPPED_SHARE:
        raise RowFailure(f"The audio is clipped: {clipped:.2%} of its samples are at full scale")
    return seconds
