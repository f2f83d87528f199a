"""A model's file in the form that its engine loads, kept so that it is converted only once."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from voicebox.files import remove_partial_files, write_atomically


def keep_converted(path: Path, content: bytes) -> None:
    """In place of others of its kind. On a full or read-only disk, each load converts again."""
    with suppress(OSError), FileLock(path.with_name("convert.lock")):
        remove_partial_files(path.parent)
        for outdated in set(path.parent.glob(f"*{path.suffix}")) - {path}:
            outdated.unlink()
        write_atomically(path, content)
