"""The server's side of one worker process."""

import asyncio
import logging
import os
import signal
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil

from voicebox.chatting import Chat, Reply
from voicebox.errors import EngineFailed, NoDevice, NoRoom, Overran, TooLarge
from voicebox.hearing import Heard, Listening
from voicebox.process import own_command
from voicebox.utterance import Samples, Take, Utterance, Voice
from voicebox.worker import memory
from voicebox.worker.protocol import LENGTHS, SAMPLE_TYPE, Message, decode_heard, decode_take
from voicebox.worker.room import thread_settings

CANCEL_GRACE_SECONDS = 0.8
# A worker that has not run at all for this long is stuck, however slow the machine.
MOTIONLESS_SECONDS = 20
LAST_WORDS_BYTES = 300
CAUSES = {cause.__name__: cause for cause in (NoDevice, NoRoom, Overran, TooLarge)}

log = logging.getLogger(__name__)


class Worker:
    """Takes one request at a time. Once it is no longer `alive`, start another."""

    def __init__(self, process: asyncio.subprocess.Process, stall_seconds: int) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._requests = process.stdin
        self._stall_seconds = stall_seconds
        self._is_stopped = False
        # A reader of its own, so that a cancelled request never leaves half a message unread.
        self._replies: asyncio.Queue[Message | None] = asyncio.Queue()
        self._reader = asyncio.create_task(self._read(process.stdout))
        self._last_words = b""
        self._listener = asyncio.create_task(self._keep_last_words(process.stderr))

    @classmethod
    async def start(cls, stall_seconds: int) -> "Worker":
        process = await asyncio.create_subprocess_exec(
            *own_command("worker"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=memory.SETTINGS | thread_settings() | dict(os.environ),
        )
        return cls(process, stall_seconds)

    @property
    def alive(self) -> bool:
        return not (self._is_stopped or self._reader.done())

    async def load(
        self, module: str, model_folder: Path, cache_folder: Path, **machine: Any
    ) -> tuple[str, float]:
        """Returns how the engine will run, and its MB on a GPU. `machine` is for its `Context`."""
        folders = {"model_folder": str(model_folder), "cache_folder": str(cache_folder)}
        fields = await self._open(Message("load", {"module": module, **folders, **machine}))
        return fields["description"], fields["gpu_mb"]

    async def try_device(self, device: str) -> str:
        """Returns the hardware's name."""
        return str((await self._open(Message("try", {"device": device})))["description"])

    async def describe_arithmetic(self, device: str | None) -> str:
        request = Message("arithmetic", {"device": device or "cpu"})
        return str((await self._open(request))["description"])

    async def speak(self, utterance: Utterance) -> AsyncGenerator[Take, None]:
        self._ask(Message("speak", {"utterance": asdict(utterance)}))
        try:
            while (reply := await self._next_reply(MOTIONLESS_SECONDS)).kind == "audio":
                yield decode_take(reply)
        except (asyncio.CancelledError, GeneratorExit):
            await self._cancel()
            raise

    async def fit(self, voice: Voice, seconds: float) -> float:
        """Works on the voice for about this long, and returns the share that is done."""
        fields = await self._call(Message("fit", {"voice": asdict(voice), "seconds": seconds}))
        return float(fields["share"])

    async def hear(self, samples: Samples, offset: float, listening: Listening) -> Heard:
        fields = {"offset": offset, "listening": asdict(listening)}
        request = Message("hear", fields, samples.astype(SAMPLE_TYPE).tobytes())
        return decode_heard(await self._call(request))

    async def chat(self, chat: Chat, seconds: float) -> Reply | None:
        """Works on the reply for about this long, and returns it once it is whole."""
        fields = await self._call(Message("chat", {"chat": asdict(chat), "seconds": seconds}))
        return Reply(**fields) if fields else None

    async def stop(self) -> None:
        self._is_stopped = True
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()
        await asyncio.wait([self._reader, self._listener])

    async def _call(self, request: Message) -> dict[str, Any]:
        self._ask(request)
        try:
            return (await self._next_reply(MOTIONLESS_SECONDS)).fields
        except asyncio.CancelledError:
            await self._cancel()
            raise

    async def _open(self, request: Message) -> dict[str, Any]:
        self._ask(request)
        # A virus scanner or a sleeping disk can hold it motionless while it opens its libraries.
        return (await self._next_reply(self._stall_seconds)).fields

    def _ask(self, request: Message) -> None:
        self._last_words = b""
        self._requests.write(request.encode())

    async def _cancel(self) -> None:
        self._requests.write(Message("cancel").encode())
        try:
            async with asyncio.timeout(CANCEL_GRACE_SECONDS):
                while (reply := await self._replies.get()) and reply.kind not in ("done", "failed"):
                    pass
        except TimeoutError:
            await self.stop()

    async def _next_reply(self, motionless_limit: int) -> Message:
        while (
            reply := await self._reply_unless_stuck(motionless_limit)
        ) and reply.kind == "working":
            pass
        if reply is None:
            await asyncio.wait([self._listener])
            cause = _describe_exit(await self._process.wait())
            log.error(cause)
            last_line = self._last_words.decode(errors="replace").strip().rpartition("\n")[2]
            raise EngineFailed(f"{cause}. It last wrote: {last_line}" if last_line else cause)
        if reply.kind == "failed":
            if trace := reply.fields.get("trace"):
                log.error("The engine failed\n%s", trace)
                await self.stop()
            raise CAUSES.get(reply.fields.get("cause", ""), EngineFailed)(reply.fields["message"])
        return reply

    async def _reply_unless_stuck(self, motionless_limit: int) -> Message | None:
        """It counts its waits in place of reading a clock, which may run while a laptop sleeps."""
        silent = motionless = 0
        activity = None
        while silent < self._stall_seconds and motionless < motionless_limit:
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    return await self._replies.get()
            before, activity = activity, self._activity()
            silent, motionless = silent + 1, motionless + 1 if activity == before else 1
        await self.stop()
        cause = f"The engine made no progress for {silent} s and was stopped"
        log.error(cause)
        raise EngineFailed(cause)

    def _activity(self) -> object:
        with suppress(psutil.Error):
            process = psutil.Process(self._process.pid)
            return process.cpu_times(), process.num_ctx_switches()
        return None

    async def _read(self, stream: asyncio.StreamReader) -> None:
        with suppress(asyncio.IncompleteReadError):
            while True:
                lengths = LENGTHS.unpack(await stream.readexactly(LENGTHS.size))
                header, payload = [await stream.readexactly(length) for length in lengths]
                self._replies.put_nowait(Message.decode(header, payload))
        self._replies.put_nowait(None)

    async def _keep_last_words(self, stream: asyncio.StreamReader) -> None:
        """Libraries print the words that puzzle them, so none of this goes to the log."""
        while printed := await stream.read(2**16):
            self._last_words = (self._last_words + printed)[-LAST_WORDS_BYTES:]


def _describe_exit(code: int) -> str:
    if code >= 0:
        return f"The engine's process crashed with exit code {code}"
    hint = "; the machine may be out of memory" if -code == getattr(signal, "SIGKILL", None) else ""
    return f"The engine's process was ended by a signal ({signal.strsignal(-code)}){hint}"
