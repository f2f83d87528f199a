"""Has uploads decoded in another process, which is kept for the next while all goes well.

A 1 KB file can make FFmpeg build an index of gigabytes before it yields a sample, and nothing
inside a process can stop that, or survive a crash of the decoder.
"""

import threading
from io import BytesIO
from typing import BinaryIO

from voicebox.audio.decoder_process import DecoderProcess, Form, Unreached
from voicebox.errors import InvalidInput

IDLE_SECONDS = 300


class Decoder:
    """Any thread may use it. An upload that finds no process waiting starts one of its own."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: tuple[DecoderProcess, threading.Timer] | None = None

    def reference_wav(self, upload: BinaryIO) -> bytes:
        self._decode(Form.REFERENCE, upload, wav := BytesIO())
        return wav.getvalue()

    def write_pcm(self, upload: BinaryIO, destination: BinaryIO) -> None:
        """As a model hears it, however long it is."""
        self._decode(Form.PCM, upload, destination)

    def write_wav(self, upload: BinaryIO, destination: BinaryIO) -> float:
        """In mono, at its own rate. Returns its length in seconds."""
        return self._decode(Form.WAV, upload, destination)

    def checked_seconds(self, upload: BinaryIO) -> float:
        """The length of a file that is to be kept as it is."""
        if not (seconds := self._decode(Form.PCM, upload, None)):
            raise InvalidInput("Invalid audio: the file holds no audio")
        return seconds

    def close(self) -> None:
        """Ends the process that is waiting, if there is one."""
        if process := self._take():
            process.stop()

    def _decode(self, form: Form, upload: BinaryIO, destination: BinaryIO | None) -> float:
        process = self._take() or DecoderProcess()
        try:
            try:
                seconds = process.decode(form, upload, destination)
            except Unreached:
                seconds = (process := DecoderProcess()).decode(form, upload, destination)
        except InvalidInput as error:
            subject = "reference audio" if form is Form.REFERENCE else "audio"
            raise InvalidInput(f"Invalid {subject}: {error}") from error
        if not (process.is_small() and self._keep(process)):
            process.stop()
        return seconds

    def _take(self) -> DecoderProcess | None:
        with self._lock:
            if not self._kept:
                return None
            (process, timer), self._kept = self._kept, None
        timer.cancel()
        return process

    def _keep(self, process: DecoderProcess) -> bool:
        with self._lock:
            if self._kept:
                return False
            timer = threading.Timer(IDLE_SECONDS, self.close)
            timer.daemon = True
            timer.start()
            self._kept = process, timer
        return True
