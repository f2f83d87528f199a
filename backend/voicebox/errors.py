"""Failures whose message is written for the user."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FULL = (errno.ENOSPC, errno.EDQUOT, "SQLITE_FULL")
READ_ONLY = (errno.EROFS, "SQLITE_READONLY")
SAMPLE_DELETED = "One of the voice's samples has been deleted"


class VoiceboxError(Exception):
    pass


class InvalidInput(VoiceboxError):
    pass


class NothingToSpeak(InvalidInput):
    pass


class NotFound(VoiceboxError):
    pass


class Conflict(VoiceboxError):
    pass


class Gone(VoiceboxError):
    pass


class TooLarge(VoiceboxError):
    pass


class Busy(VoiceboxError):
    pass


class DownloadFailed(VoiceboxError):
    pass


class EngineFailed(VoiceboxError):
    pass


class Overran(EngineFailed):
    """A take reached its length cap, which the message gives. Another seed may end in time."""


class NoRoom(EngineFailed):
    """A model is larger than the memory that is free."""


class NoDevice(EngineFailed):
    """The machine has no GPU of a kind, which is not a fault."""


@contextmanager
def unknown_as_invalid() -> Iterator[None]:
    """For the routes from which clients expect 400, not 404, for an unknown id."""
    try:
        yield
    except NotFound as error:
        raise InvalidInput(str(error)) from error


def damaged_file(path: Path) -> str:
    return f"{path} is damaged or is not the right file; delete it to fetch it again"


def storage_fault(error: Exception) -> str:
    """Explains an error of the file system or of SQLite."""
    code = getattr(error, "errno", None) or getattr(error, "sqlite_errorname", None)
    if code in FULL:
        return "The disk is full; free some space and try again"
    if code in READ_ONLY:
        return "The disk is read-only; make it writable and try again"
    return f"Could not read or write a file: {error}"
