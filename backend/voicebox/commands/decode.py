"""`decode`, which the server runs: the other end of the pipes of `audio/decoder_process.py`."""

import io
import os
import sys
from typing import Any, BinaryIO

from voicebox.audio.decode import decoded_pieces
from voicebox.audio.decoder_process import BLOCK_BYTES, REQUEST, STEP, Form, Step
from voicebox.audio.reference import prepare_reference
from voicebox.audio.stored import write_audio
from voicebox.errors import InvalidInput
from voicebox.hearing import HEARING_RATE, MAX_HEARD_SECONDS, PCM_BYTES_PER_SECOND, to_pcm
from voicebox.process import die_with_parent, ignore_hangups


class RemoteFile(io.RawIOBase):
    """The upload if it is read, and the output if it is written. The server holds both."""

    def __init__(self, size: int = 0) -> None:
        self._size, self._position = size, 0

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if size := max(0, min(len(buffer), BLOCK_BYTES, self._size - self._position)):
            _send(Step.READ, self._position, size)
            buffer[:size] = sys.stdin.buffer.read(size)
            self._position += size
        return size

    def write(self, content: Any) -> int:
        block = bytes(content[:BLOCK_BYTES])
        _send(Step.WRITE, self._position, len(block), block)
        self._position += len(block)
        self._size = max(self._size, self._position)
        return len(block)


def decode_uploads() -> None:
    """Until the pipe closes, however the server ended."""
    die_with_parent()
    ignore_hangups()  # It may have started before the server was asked to outlive its terminal.
    while request := sys.stdin.buffer.read(REQUEST.size):
        form, size = REQUEST.unpack(request)
        upload = io.BufferedReader(RemoteFile(size), BLOCK_BYTES)
        try:
            with io.BufferedWriter(RemoteFile(), BLOCK_BYTES) as output:
                step, answer = Step.DONE, str(_decode(Form(form), upload, output)).encode()
        except InvalidInput as error:
            step, answer = Step.REFUSED, str(error).encode()
        _send(step, 0, len(answer), answer)


def _decode(form: Form, upload: BinaryIO, output: BinaryIO) -> float:
    """Returns the length in seconds."""
    if form is Form.REFERENCE:
        return write_audio([prepare_reference(upload)], output)
    if form is Form.WAV:
        return write_audio(decoded_pieces(upload, None, MAX_HEARD_SECONDS), output)
    pieces = decoded_pieces(upload, HEARING_RATE, MAX_HEARD_SECONDS)
    output.writelines(to_pcm(piece.samples) for piece in pieces)
    return output.tell() / PCM_BYTES_PER_SECOND


def _send(step: Step, position: int, size: int, content: bytes = b"") -> None:
    sys.stdout.buffer.write(STEP.pack(step, position, size) + content)
    sys.stdout.buffer.flush()
