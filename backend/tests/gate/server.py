"""The server under test, as a child process."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from gate import SetupError

HOST = "127.0.0.1"
HEALTH_SECONDS = 120
STOP_SECONDS = 10
REQUEST_SECONDS = 30
POLL_SECONDS = 0.01
LOG_TAIL_LINES = 100


class Server:
    def __init__(
        self,
        binary: Path,
        data_dir: Path,
        log: Path,
        port: int = 0,
        environment: dict[str, str] | None = None,
    ) -> None:
        if port and is_listening(port):
            raise SetupError(f"Port {port} is already in use")
        self.port = port or free_port()
        self.data_dir = data_dir
        self.log = log
        self.client = httpx.Client(
            base_url=f"http://{HOST}:{self.port}", timeout=REQUEST_SECONDS, trust_env=False
        )
        flags = {"host": HOST, "port": self.port, "data-dir": data_dir, "parent-pid": os.getpid()}
        data_dir.mkdir(exist_ok=True)
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                [
                    binary,
                    *(str(part) for flag, value in flags.items() for part in (f"--{flag}", value)),
                ],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=data_dir,
                env=environment,
                start_new_session=True,
            )

    def wait_until_healthy(self) -> None:
        deadline = time.monotonic() + HEALTH_SECONDS
        while time.monotonic() < deadline:
            if self.process.poll() is not None:
                tail = "\n".join(self.log_tail())
                raise SetupError(f"The server exited with code {self.process.returncode}:\n{tail}")
            with suppress(httpx.HTTPError, ValueError):
                response = self.client.get("/health")
                if response.status_code == 200 and response.json().get("status") == "healthy":
                    return
            time.sleep(POLL_SECONDS)
        raise SetupError(f"The server was not healthy within {HEALTH_SECONDS} s")

    def log_tail(self) -> list[str]:
        return self.log.read_text("utf-8", errors="replace").splitlines()[-LOG_TAIL_LINES:]

    def stop(self) -> bool:
        """Whether stopping it as a user would left the port free."""
        self.client.close()
        self.process.terminate()
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        freed = wait_until(lambda: not is_listening(self.port), 2)
        if not freed and os.name == "posix":
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        return freed


def new_user(home: Path) -> dict[str, str]:
    """An environment in which nothing but the models is left from earlier runs."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    return {"HF_HOME": str(cache / "huggingface")} | kept | {"HOME": str(home)}


def wait_until(condition, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def running(
    binary: Path, scratch: Path, environment: dict[str, str] | None = None
) -> Iterator[Server]:
    server = Server(binary, scratch / "data", scratch / "server.log", 0, environment)
    try:
        server.wait_until_healthy()
        yield server
    finally:
        server.stop()
