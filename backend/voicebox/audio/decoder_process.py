"""The server's side of one decoder, and the messages on its pipes.

The decoder is given no file. It asks for blocks of the upload and sends blocks of its output, which
takes only pipes on any system.
"""

import os
import signal
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from enum import IntEnum, auto
from typing import BinaryIO

import psutil

from voicebox import MB
from voicebox.errors import Busy, InvalidInput
from voicebox.hearing import PCM_BYTES_PER_SECOND
from voicebox.process import INTERRUPTED_EXIT_CODE, own_command

MAX_MEMORY_BYTES = 400 * MB
MAX_IDLE_MEMORY_BYTES = 120 * MB
MAX_PROCESSOR_SECONDS = 10
MAX_SECONDS = 60
# A long recording gets those times again for each this much that it has yielded.
EARNING_BYTES = 300 * PCM_BYTES_PER_SECOND
POLL_SECONDS = 0.02
BLOCK_BYTES = 2**18
REQUEST = struct.Struct("<BQ")  # A form, and the size of the upload.
STEP = struct.Struct("<BQI")  # Its kind, a position, and a number of bytes up to a block.


class Form(IntEnum):
    REFERENCE = auto()
    PCM = auto()
    WAV = auto()


class Step(IntEnum):
    """The server answers a `READ` with the bytes. The others are followed by theirs."""

    READ = auto()
    WRITE = auto()
    DONE = auto()  # With the length in seconds, as text.
    REFUSED = auto()  # With the reason.


class Unreached(Exception):
    """A decoder had died since its last upload, and has seen nothing of this one."""


class DecoderProcess:
    """Takes one upload at a time, and is stopped by any that fails."""

    def __init__(self) -> None:
        # Linux ends it with the thread that started it, so that must not be a borrowed one.
        self._thread = ThreadPoolExecutor(1)
        self._child = self._thread.submit(
            subprocess.Popen[bytes],
            own_command("decode"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # The threads that NumPy starts for each core would count against the limits.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        ).result()
        assert self._child.stdin and self._child.stdout
        self._input, self._output = self._child.stdin, self._child.stdout
        self._usage = psutil.Process(self._child.pid)
        self._was_waiting = False
        self._written = 0

    def decode(self, form: Form, upload: BinaryIO, destination: BinaryIO | None) -> float:
        """Returns the length in seconds. Without a destination, the output is dropped."""
        try:
            self._written, worked, started = 0, self._measure()[1], time.monotonic()
            serving = self._thread.submit(self._serve, form, upload, destination)
            while not wait([serving], POLL_SECONDS).done:
                self._check_limits(worked, started)
            return serving.result()
        except BaseException:
            self.stop()
            raise

    def is_small(self) -> bool:
        return self._measure()[0] <= MAX_IDLE_MEMORY_BYTES

    def stop(self) -> None:
        self._child.kill()
        self._thread.shutdown()
        self._child.wait()
        self._output.close()
        with suppress(OSError):  # It would send what the decoder did not live to read.
            self._input.close()

    def _measure(self) -> tuple[int, float]:
        """Its bytes of memory and seconds of processor time."""
        with suppress(psutil.NoSuchProcess):
            return self._usage.memory_info().rss, sum(self._usage.cpu_times()[:2])
        return 0, 0

    def _check_limits(self, worked_before: float, started: float) -> None:
        (memory, worked), waited = self._measure(), time.monotonic() - started
        if memory > MAX_MEMORY_BYTES:
            raise _undecodable("it takes far more memory than a recording does")
        used = max((worked - worked_before) / MAX_PROCESSOR_SECONDS, waited / MAX_SECONDS)
        if used > 1 + self._written / EARNING_BYTES:
            raise _undecodable("it takes far longer than a recording does")

    def _serve(self, form: Form, upload: BinaryIO, destination: BinaryIO | None) -> float:
        self._send(REQUEST.pack(form, upload.seek(0, os.SEEK_END)))
        while True:
            step, position, size = STEP.unpack(self._receive(STEP.size))
            self._was_waiting = False
            if step not in list(Step) or size > BLOCK_BYTES:
                raise _undecodable("the decoder's answer makes no sense")
            if step == Step.READ:
                upload.seek(position)
                # A file on disk may have shrunk, and the decoder waits for every byte.
                self._send(upload.read(size).ljust(size, b"\0"))
                continue
            content = self._receive(size)
            if step == Step.REFUSED:
                raise InvalidInput(content.decode(errors="replace"))
            if step == Step.DONE:
                self._was_waiting = True
                return float(content)
            self._written += size
            if destination:
                destination.seek(position)
                destination.write(content)
                destination.flush()

    def _send(self, content: bytes) -> None:
        with suppress(OSError):  # If it has ended, the next read finds that.
            self._input.write(content)
            self._input.flush()

    def _receive(self, size: int) -> bytes:
        if len(content := self._output.read(size)) == size:
            return content
        if self._was_waiting:
            raise Unreached
        if (code := self._child.wait()) in (-signal.SIGTERM, -signal.SIGINT, INTERRUPTED_EXIT_CODE):
            raise Busy("The server is stopping")  # Its signal reaches the whole process group.
        raise _undecodable(f"the decoder ended with code {code}")


def _undecodable(reason: str) -> InvalidInput:
    return InvalidInput(f"could not decode the file: {reason}")
