"""Writing a file so that a crash leaves all of it or none of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, cast
from uuid import uuid4

from voicebox.errors import storage_fault

PARTIAL_SUFFIX = ".partial"


@contextmanager
def atomic_file(path: Path, scratch: Path | None = None) -> Iterator[BinaryIO]:
    """The file appears if the block ends without an error. It grows in `scratch` or beside it."""
    folder = scratch or path.parent
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f".{uuid4().hex}{PARTIAL_SUFFIX}"
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        _sync_folder(path.parent)
    finally:
        with suppress(OSError):
            partial.unlink()


def nameless_file(folder: Path | None = None) -> BinaryIO:
    """No crash can leave it behind. Give a large one a folder: the usual one may be memory."""
    return cast(BinaryIO, TemporaryFile(dir=folder))


def write_fault(folder: Path) -> str | None:
    """Why a file cannot be written there, if it cannot."""
    try:
        with nameless_file(folder) as file:
            file.write(b"\0")  # A full disk may still take an empty one.
    except OSError as error:
        return storage_fault(error)
    return None


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


def remove_partial_files(folder: Path) -> None:
    """Those of a process that was killed. Nothing may be writing in the folder."""
    for path in folder.glob(f".*{PARTIAL_SUFFIX}"):
        with suppress(OSError):
            path.unlink()


def _sync_folder(folder: Path) -> None:
    """Makes a new name in it survive a power cut. Windows and some file systems cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
