"""Has an upload decoded in a process of its own.

A 1 KB file can make FFmpeg build an index of gigabytes before it yields a sample, and nothing
inside a process can stop that, or survive a crash of the decoder.
"""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from voicebox.errors import Busy, InvalidInput
from voicebox.files import nameless_file
from voicebox.hearing import PCM_BYTES_PER_SECOND
from voicebox.process import INTERRUPTED_EXIT_CODE, own_command

MAX_MEMORY_BYTES = 400 * 2**20
MAX_PROCESSOR_SECONDS = 10
MAX_SECONDS = 60
# A long recording gets those times again for each this much that it has yielded.
EARNING_BYTES = 300 * PCM_BYTES_PER_SECOND
POLL_SECONDS = 0.02
# With the reason on standard error: a message, or an error number.
REFUSED_EXIT_CODE, STORAGE_EXIT_CODE = 3, 4


def reference_wav(upload: BinaryIO) -> bytes:
    try:
        return _decode(upload, "reference", None)[0]
    except InvalidInput as error:
        raise InvalidInput(f"Invalid reference audio: {error}") from error


def write_pcm(upload: BinaryIO, destination: BinaryIO) -> int:
    """As a model hears it, however long it is. Returns the number of bytes."""
    _write(upload, "pcm", destination)
    return destination.seek(0, os.SEEK_END)


def write_wav(upload: BinaryIO, destination: BinaryIO) -> float:
    """In mono, at its own rate. Returns its length in seconds."""
    return float(_write(upload, "wav", destination))


def checked_seconds(upload: BinaryIO, scratch: Path) -> float:
    """The length of a file that is to be kept as it is."""
    with nameless_file(scratch) as pcm:
        if not (size := write_pcm(upload, pcm)):
            raise InvalidInput("Invalid audio: the file holds no audio")
    return size / PCM_BYTES_PER_SECOND


def _write(upload: BinaryIO, form: str, destination: BinaryIO) -> str:
    try:
        return _decode(upload, form, destination)[1]
    except InvalidInput as error:
        raise InvalidInput(f"Invalid audio: {error}") from error


def _decode(upload: BinaryIO, form: str, destination: BinaryIO | None) -> tuple[bytes, str]:
    """What it wrote, unless that has a destination, and the last line that it printed."""
    descriptor = upload.fileno()
    upload.flush()
    # `upload.seek` may move only within its buffer, which the decoder does not share.
    os.lseek(descriptor, 0, os.SEEK_SET)
    with subprocess.Popen(
        [*own_command("decode"), form],
        stdin=descriptor,
        stdout=destination or subprocess.PIPE,
        stderr=subprocess.PIPE,
        # The threads that NumPy starts for each core would count against the limits.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    ) as decoder:
        try:
            output, printed = _output_within_limits(decoder, destination)
        finally:
            decoder.kill()
    reason = printed.decode(errors="replace").strip().rpartition("\n")[2]
    if decoder.returncode == REFUSED_EXIT_CODE:
        raise InvalidInput(reason)
    if decoder.returncode == STORAGE_EXIT_CODE:
        raise OSError(int(reason), os.strerror(int(reason)))
    if decoder.returncode in (-signal.SIGTERM, -signal.SIGINT, INTERRUPTED_EXIT_CODE):
        raise Busy("The server is stopping")  # Its signal reaches the whole process group.
    if decoder.returncode:
        raise _undecodable(f"the decoder ended with code {decoder.returncode}")
    return output, reason


def _output_within_limits(
    decoder: subprocess.Popen[bytes], destination: BinaryIO | None
) -> tuple[bytes, bytes]:
    process, started = psutil.Process(decoder.pid), time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            return decoder.communicate(timeout=POLL_SECONDS)
        with suppress(psutil.NoSuchProcess):
            if process.memory_info().rss > MAX_MEMORY_BYTES:
                raise _undecodable("it takes far more memory than a recording does")
            worked, waited = sum(process.cpu_times()[:2]), time.monotonic() - started
            written = os.fstat(destination.fileno()).st_size if destination else 0
            used = max(worked / MAX_PROCESSOR_SECONDS, waited / MAX_SECONDS)
            if used > 1 + written / EARNING_BYTES:
                raise _undecodable("it takes far longer than a recording does")


def _undecodable(reason: str) -> InvalidInput:
    return InvalidInput(f"could not decode the file: {reason}")
