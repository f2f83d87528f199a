"""Has an upload decoded in a process of its own.

A 1 KB file can make FFmpeg build an index of gigabytes before it yields a sample, and nothing
inside a process can stop that, or survive a crash of the decoder.
"""

import os
import signal
import subprocess
import time
from contextlib import suppress
from typing import BinaryIO

import psutil

from voicebox.errors import Busy, InvalidInput
from voicebox.process import INTERRUPTED_EXIT_CODE, own_command

MAX_MEMORY_BYTES = 400 * 2**20
MAX_PROCESSOR_SECONDS = 10
MAX_SECONDS = 60
POLL_SECONDS = 0.02
REFUSED_EXIT_CODE = 3
UNDECODABLE = "Invalid reference audio: could not decode the file"


def reference_wav(upload: BinaryIO) -> bytes:
    descriptor = upload.fileno()
    upload.flush()
    # `upload.seek` may move only within its buffer, which the decoder does not share.
    os.lseek(descriptor, 0, os.SEEK_SET)
    with subprocess.Popen(
        own_command("decode"),
        stdin=descriptor,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # The threads that NumPy starts for each core would count against the limits.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    ) as decoder:
        try:
            output = _output_within_limits(decoder)
        finally:
            decoder.kill()
    if decoder.returncode == REFUSED_EXIT_CODE:
        raise InvalidInput(output.decode())
    if decoder.returncode in (-signal.SIGTERM, -signal.SIGINT, INTERRUPTED_EXIT_CODE):
        raise Busy("The server is stopping")  # Its signal reaches the whole process group.
    if decoder.returncode:
        raise InvalidInput(f"{UNDECODABLE}: the decoder ended with code {decoder.returncode}")
    return output


def _output_within_limits(decoder: subprocess.Popen[bytes]) -> bytes:
    process, deadline = psutil.Process(decoder.pid), time.monotonic() + MAX_SECONDS
    while True:
        with suppress(subprocess.TimeoutExpired):
            return decoder.communicate(timeout=POLL_SECONDS)[0]
        with suppress(psutil.NoSuchProcess):
            if process.memory_info().rss > MAX_MEMORY_BYTES:
                raise InvalidInput(f"{UNDECODABLE}: it takes far more memory than a recording does")
            worked = sum(process.cpu_times()[:2])
            if worked > MAX_PROCESSOR_SECONDS or time.monotonic() > deadline:
                raise InvalidInput(f"{UNDECODABLE}: it takes far longer than a recording does")
