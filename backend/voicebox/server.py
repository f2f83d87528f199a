"""Runs the application on uvicorn until it is told to stop."""

import asyncio
import logging
import os
import socket
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from types import FrameType

import uvicorn
from filelock import FileLock, Timeout

from voicebox import LAUNCHER_PID_VARIABLE
from voicebox.app import create_app
from voicebox.errors import VoiceboxError, storage_fault
from voicebox.exchange.takeover import take_over
from voicebox.folders import Folders
from voicebox.library.library import Library
from voicebox.lifetime import Lifetime
from voicebox.logs import start_logging
from voicebox.process import allow_many_files
from voicebox.settings import Access, BuildSource, Limits

SHUTDOWN_SECONDS = 1
# Work in a thread cannot be interrupted, and nothing is lost by leaving it.
EXIT_SECONDS = 2.5
# Long enough for a server that was just told to stop to let go of the folder.
FOLDER_WAIT_SECONDS = 3

log = logging.getLogger(__name__)


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, lifetime: Lifetime) -> None:
        super().__init__(config)
        self._lifetime, self._loop = lifetime, asyncio.get_running_loop()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # One Ctrl-C arrives twice, as the launcher passes it on. A second would skip the clean-up.
        if not self.should_exit:
            super().handle_exit(sig, frame)
            self._loop.call_soon_threadsafe(self._lifetime.stop.set)

    async def stop_when_asked(self) -> None:
        await self._lifetime.stop.wait()
        log.info("Stopping")
        self.should_exit = True
        deadline = threading.Timer(EXIT_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        assert sockets
        host, port = self.config.host, sockets[0].getsockname()[1]
        # The desktop app waits for these words. Given a socket, uvicorn leaves them out.
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        log.info("Uvicorn running on http://%s (Press CTRL+C to quit)", address)


async def serve(
    folders: Folders,
    access: Access,
    limits: Limits,
    sources: Mapping[str, BuildSource | None],
    port: int,
    parent_pid: int | None,
) -> None:
    lifetime = Lifetime()
    allow_many_files()
    with _own_library(folders) as library, _listen(access.host, port) as listener:
        start_logging(folders.data)
        take_over(library)
        config = uvicorn.Config(
            create_app(folders, library, lifetime, access, limits, sources),
            host=access.host,
            # By default any local caller could claim a trusted address in X-Forwarded-For.
            proxy_headers=False,
            http="h11",
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        server = Server(config, lifetime)
        watchers = [asyncio.create_task(server.stop_when_asked())]
        if parent_pid:
            watchers.append(asyncio.create_task(lifetime.watch_parent(parent_pid, folders.data)))
        if launcher_pid := os.environ.pop(LAUNCHER_PID_VARIABLE, None):
            watchers.append(asyncio.create_task(lifetime.watch_launcher(int(launcher_pid))))
        await server.serve([listener])


@contextmanager
def _own_library(folders: Folders) -> Iterator[Library]:
    """A second server would take the first one's running jobs for interrupted ones."""
    with ExitStack() as stack:
        try:
            folders.make_data()
            stack.enter_context(FileLock(folders.data / "server.lock", FOLDER_WAIT_SECONDS))
            library = stack.enter_context(closing(Library(folders.data)))
            library.recover()
        except Timeout:
            raise VoiceboxError(f"Another server is using the data folder {folders.data}") from None
        except (OSError, sqlite3.Error) as error:
            raise VoiceboxError(
                f"Cannot use the data folder {folders.data}: {storage_fault(error)}"
            ) from error
        yield library


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise VoiceboxError(f"Cannot listen on {host}:{port}: {error.strerror}") from error
    # Connections inherit this. Without it, a small reply waits 40 ms for the client's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
