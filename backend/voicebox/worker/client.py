"""The server's side of one worker process."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from voicebox.errors import EngineFailed
from voicebox.utterance import Take, Utterance
from voicebox.worker import memory
from voicebox.worker.protocol import LENGTHS, Message, decode_take

STALL_SECONDS = 300.0
CANCEL_GRACE_SECONDS = 0.8


class Worker:
    """Takes one request at a time. Once it is no longer `alive`, start another."""

    def __init__(self, process: asyncio.subprocess.Process, stall_seconds: float) -> None:
        assert process.stdin is not None and process.stdout is not None
        self._process = process
        self._requests = process.stdin
        self._stall_seconds = stall_seconds
        # A reader of its own, so that a cancelled request never leaves half a message unread.
        self._replies: asyncio.Queue[Message | None] = asyncio.Queue()
        self._reader = asyncio.create_task(self._read(process.stdout))

    @classmethod
    async def start(cls, stall_seconds: float = STALL_SECONDS) -> "Worker":
        package = () if getattr(sys, "frozen", False) else ("-P", "-m", "voicebox")
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            *package,
            "worker",
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=memory.SETTINGS | dict(os.environ),
        )
        return cls(process, stall_seconds)

    @property
    def alive(self) -> bool:
        return not self._reader.done()

    async def load(self, module: str, model_folder: Path, cache_folder: Path) -> str:
        """Returns the engine's description of how it will run."""
        folders = {"model_folder": str(model_folder), "cache_folder": str(cache_folder)}
        self._requests.write(Message("load", {"module": module, **folders}).encode())
        return str((await self._next_reply()).fields["description"])

    async def speak(self, utterance: Utterance) -> AsyncGenerator[Take, None]:
        self._requests.write(Message("speak", {"utterance": asdict(utterance)}).encode())
        try:
            while (reply := await self._next_reply()).kind == "audio":
                yield decode_take(reply)
        except (asyncio.CancelledError, GeneratorExit):
            await self._cancel()
            raise

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()
        await asyncio.shield(self._reader)

    async def _cancel(self) -> None:
        self._requests.write(Message("cancel").encode())
        try:
            async with asyncio.timeout(CANCEL_GRACE_SECONDS):
                while (reply := await self._replies.get()) and reply.kind == "audio":
                    pass
        except TimeoutError:
            await self.stop()

    async def _next_reply(self) -> Message:
        try:
            async with asyncio.timeout(self._stall_seconds):
                reply = await self._replies.get()
        except TimeoutError:
            await self.stop()
            raise EngineFailed(
                f"The engine made no progress for {self._stall_seconds:g} s and was stopped"
            ) from None
        if reply is None:
            raise EngineFailed(_describe_exit(await self._process.wait()))
        if reply.kind == "failed":
            raise EngineFailed(reply.fields["message"])
        return reply

    async def _read(self, stream: asyncio.StreamReader) -> None:
        with suppress(asyncio.IncompleteReadError):
            while True:
                lengths = LENGTHS.unpack(await stream.readexactly(LENGTHS.size))
                header, payload = [await stream.readexactly(length) for length in lengths]
                self._replies.put_nowait(Message.decode(header, payload))
        self._replies.put_nowait(None)


def _describe_exit(code: int) -> str:
    if code >= 0:
        return f"The engine's process crashed with exit code {code}"
    hint = "; the machine may be out of memory" if -code == signal.SIGKILL else ""
    return f"The engine's process was ended by a signal ({signal.strsignal(-code)}){hint}"
