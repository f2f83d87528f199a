"""The worker process: holds one engine and answers the server's messages."""

import importlib
import os
import re
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, BinaryIO, cast

import numpy as np

from voicebox.chatting import Chat
from voicebox.engines.base import Chatter, Context, Engine, Fitter, Listener
from voicebox.engines.trial import arithmetic, gpu_megabytes, run_trial
from voicebox.errors import VoiceboxError
from voicebox.hearing import Listening
from voicebox.logs import trace_of
from voicebox.process import die_with_parent, ignore_hangups
from voicebox.worker.memory import IDLE_SECONDS, HeapKeeper, loading
from voicebox.worker.protocol import (
    SAMPLE_TYPE,
    Message,
    decode_utterance,
    decode_voice,
    encode_take,
)

# A prepared Piper voice is a whole model, so few are kept.
PREPARED_VOICES = 3
SIGN_OF_LIFE_SECONDS = 0.5
# torch, onnxruntime and oneDNN have no error of their own for it.
FAILED_ALLOCATION = re.compile(r"(?i)allocate memory|failed to allocate|bad_alloc|a primitive$")


class Cancelled(Exception):
    pass


class Host:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._requests: SimpleQueue[Message] = SimpleQueue()
        self._cancelled = threading.Event()
        self._last_sent = 0.0

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        handlers: dict[str, Callable[..., Message]] = {
            "load": self._load,
            "speak": self._speak,
            "fit": self._fit,
            "hear": self._hear,
            "chat": self._chat,
            "try": lambda device: Message("done", {"description": run_trial(device)}),
            "arithmetic": lambda device: Message("done", {"description": arithmetic(device)}),
        }
        heap = HeapKeeper()
        while True:
            try:
                request = self._requests.get(timeout=IDLE_SECONDS)
            except Empty:
                heap.release()
                request = self._requests.get()
            started = time.monotonic()
            try:
                payload = [request.payload] if request.payload else []
                self._send(handlers[request.kind](*payload, **request.fields))
            except Cancelled:
                self._send(Message("done"))
            except VoiceboxError as error:
                fields = {"message": str(error), "cause": type(error).__name__}
                self._send(Message("failed", fields))
            except Exception as error:
                self._send(_failure(error))
            heap.after_work(time.monotonic() - started)

    def _listen(self) -> None:
        try:
            while True:
                message = Message.read(self._incoming)
                if message.kind == "cancel":
                    self._cancelled.set()
                else:
                    self._cancelled.clear()
                    self._requests.put(message)
        finally:
            # The pipe closes however the server ends, so no worker outlives it.
            os._exit(0)

    def _send(self, message: Message) -> None:
        self._outgoing.write(message.encode())
        self._outgoing.flush()
        self._last_sent = time.monotonic()

    def _check_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        if time.monotonic() - self._last_sent > SIGN_OF_LIFE_SECONDS:
            self._send(Message("working"))

    def _load(self, module: str, model_folder: str, cache_folder: str, **machine: Any) -> Message:
        context = Context(Path(model_folder), Path(cache_folder), self._check_cancelled, **machine)
        with loading():
            self._engine: Engine[Any] = importlib.import_module(module).ENGINE(context)
        self._prepare = lru_cache(PREPARED_VOICES)(lambda voice: self._engine.prepare(voice))
        return Message(
            "done",
            {"description": self._engine.description, "gpu_mb": gpu_megabytes(context.device)},
        )

    def _speak(self, utterance: dict[str, Any]) -> Message:
        request = decode_utterance(utterance)
        for take in self._engine.speak(request, self._prepare(request.voice)):
            self._check_cancelled()
            self._send(encode_take(take))
        return Message("done")

    def _fit(self, voice: dict[str, Any], seconds: float) -> Message:
        share = cast(Fitter, self._engine).fit(decode_voice(voice), seconds)
        return Message("done", {"share": share})

    def _hear(self, payload: bytes, offset: float, listening: dict[str, Any]) -> Message:
        samples = np.frombuffer(payload, SAMPLE_TYPE)
        heard = cast(Listener, self._engine).hear(samples, offset, Listening(**listening))
        return Message("done", asdict(heard))

    def _chat(self, chat: dict[str, Any], seconds: float) -> Message:
        reply = cast(Chatter, self._engine).chat(Chat(**chat), seconds)
        return Message("done", asdict(reply) if reply else {})


def _failure(error: Exception) -> Message:
    message = f"The engine failed: {type(error).__name__}: {error}"
    if isinstance(error, MemoryError):
        message = "The engine ran out of memory"
    elif FAILED_ALLOCATION.search(message):
        message += "; the machine may be out of memory"
    return Message("failed", {"message": message, "trace": trace_of(error)})


def run_worker() -> None:
    die_with_parent()
    # These reach the whole process group, and the server decides when workers stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ignore_hangups()
    # Unless told before it is imported, onnxruntime stores a device id and reports its use.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # A checkpoint is data: whichever library opens one, torch must not run code from it.
    os.environ["TORCH_FORCE_WEIGHTS_ONLY_LOAD"] = "1"
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a library prints must not land among the messages.
    os.dup2(2, 1)
    Host(incoming, outgoing).serve()
