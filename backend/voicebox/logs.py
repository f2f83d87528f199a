"""The server's log. People attach it to bug reports, so it never holds what they had it say."""

import logging
import os
import queue
import threading
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

FOLDER = "logs"
MAX_FILE_BYTES = 2**20
OLDER_FILES = 3
MAX_UNREAD_LINES = 1000
STANDARD_OUTPUT = 1


def trace_of(error: BaseException) -> str:
    """Where it and its causes were raised, without their messages, which may quote a request."""
    parts = []
    link: traceback.TracebackException | None = traceback.TracebackException.from_exception(error)
    while link:
        parts.append("".join(link.stack.format()) + link.exc_type.__name__)
        link = link.__cause__ or link.__context__
    return "\nwhile handling\n".join(parts)


class Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = record.getMessage()
        if not record.name.startswith("voicebox"):
            text = text.partition("\n")[0]  # asyncio goes on to list the objects involved.
        if record.exc_info and record.exc_info[1]:
            text += f"\n{trace_of(record.exc_info[1])}"
        record.message, record.asctime = text, self.formatTime(record)
        return self.formatMessage(record)


class Console(logging.Handler):
    """Writes from a thread of its own, so a pipe that is full or closed stops nothing else."""

    def __init__(self) -> None:
        super().__init__()
        self._lines = queue.Queue[str](MAX_UNREAD_LINES)
        self.setFormatter(Discreet("%(levelname)s: %(message)s"))
        threading.Thread(target=self._write, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(self.format(record))

    def _write(self) -> None:
        while True:
            line = f"{self._lines.get()}\n"
            with suppress(OSError):
                os.write(STANDARD_OUTPUT, line.encode(errors="replace"))


def start_logging(data_folder: Path) -> None:
    logging.raiseExceptions = False  # A full disk must not fail whatever was being logged.
    logging.captureWarnings(True)
    logging.getLogger().addHandler(Console())
    logging.getLogger("voicebox").setLevel(logging.INFO)
    with suppress(OSError):
        (data_folder / FOLDER).mkdir(exist_ok=True)
    for logger, name in ((None, "server.log"), ("voicebox.lifetime", "watchdog.log")):
        file = RotatingFileHandler(
            data_folder / FOLDER / name, "a", MAX_FILE_BYTES, OLDER_FILES, "utf-8", delay=True
        )
        file.setFormatter(Discreet("%(asctime)s %(levelname)s: %(message)s"))
        logging.getLogger(logger).addHandler(file)
