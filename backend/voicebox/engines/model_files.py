from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from voicebox.errors import EngineFailed, damaged_file


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Names the file in a failure: one that was placed by hand has passed no check."""
    try:
        yield path
    except (MemoryError, OSError):
        raise
    except Exception as error:
        raise EngineFailed(damaged_file(path)) from error
