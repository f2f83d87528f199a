"""Runs the application on uvicorn until it is told to stop."""

import asyncio
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from types import FrameType

import uvicorn
from filelock import FileLock, Timeout

from voicebox import LAUNCHER_PID_VARIABLE
from voicebox.app import create_app
from voicebox.errors import VoiceboxError
from voicebox.folders import Folders
from voicebox.library.library import Library
from voicebox.lifetime import Lifetime

SHUTDOWN_SECONDS = 1
# Long enough for a server that was just told to stop to let go of the folder.
FOLDER_WAIT_SECONDS = 3

log = logging.getLogger(__name__)


class Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # One Ctrl-C arrives twice, as the launcher passes it on. A second would skip the clean-up.
        if not self.should_exit:
            super().handle_exit(sig, frame)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        assert sockets
        host, port = self.config.host, sockets[0].getsockname()[1]
        # The desktop app waits for these words. Given a socket, uvicorn leaves them out.
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        log.info("Uvicorn running on http://%s (Press CTRL+C to quit)", address)


async def serve(folders: Folders, host: str, port: int, parent_pid: int | None) -> None:
    lifetime = Lifetime()
    with _own_library(folders) as library, _listen(host, port) as listener:
        config = uvicorn.Config(
            create_app(folders, library, lifetime, host),
            host=host,
            http="h11",
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        server = Server(config)

        async def stop_when_asked() -> None:
            await lifetime.stop.wait()
            server.should_exit = True

        watchers = [asyncio.create_task(stop_when_asked())]
        if parent_pid:
            watchers.append(asyncio.create_task(lifetime.watch_parent(parent_pid, folders.data)))
        if launcher_pid := os.environ.pop(LAUNCHER_PID_VARIABLE, None):
            watchers.append(asyncio.create_task(lifetime.watch_launcher(int(launcher_pid))))
        await server.serve([listener])


@contextmanager
def _own_library(folders: Folders) -> Iterator[Library]:
    """A second server would take the first one's running jobs for interrupted ones."""
    folders.data.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folders.data / "server.lock").acquire(FOLDER_WAIT_SECONDS)
    except Timeout:
        raise VoiceboxError(f"Another server is using the data folder {folders.data}") from None
    with lock, closing(Library(folders.data)) as library:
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
