"""A job's speech on its way to a listener. It waits on disk, so a slow one holds up nothing."""

import asyncio
import threading
from asyncio import to_thread
from collections.abc import AsyncGenerator
from contextlib import suppress
from pathlib import Path

from voicebox.files import nameless_file
from voicebox.speech.piece import Piece
from voicebox.text.timings import Timing
from voicebox.utterance import Take
from voicebox.worker.protocol import Message, decode_take, encode_take


class Spool:
    def __init__(self, folder: Path) -> None:
        self._file = nameless_file(folder)
        self._lock = threading.Lock()
        # Where each piece starts, and None after the last.
        self._offsets = asyncio.Queue[int | None]()

    async def add(self, piece: Piece) -> None:
        with suppress(ValueError):  # The listener has left, and closed the file.
            self._offsets.put_nowait(await to_thread(self._write, piece))

    def end(self) -> None:
        self._offsets.put_nowait(None)

    async def pieces(self) -> AsyncGenerator[Piece, None]:
        with self._file:
            while (offset := await self._offsets.get()) is not None:
                yield await to_thread(self._read, offset)

    def _write(self, piece: Piece) -> int:
        message = encode_take(Take(piece.audio))
        message.fields.update(progress=piece.progress, timings=[*map(vars, piece.timings)])
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(message.encode())
        return offset

    def _read(self, offset: int) -> Piece:
        with self._lock:
            self._file.seek(offset)
            message = Message.read(self._file)
        timings = [Timing(**timing) for timing in message.fields["timings"]]
        return Piece(decode_take(message).audio, message.fields["progress"], timings)
