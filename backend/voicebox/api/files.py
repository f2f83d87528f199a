"""Responses that are files."""

import os
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from starlette.responses import FileResponse, Response, StreamingResponse

from voicebox.api.services import Services
from voicebox.audio.formats import FORMATS, MEDIA_TYPES
from voicebox.errors import NotFound
from voicebox.files import nameless_file
from voicebox.library.loose_files import growing

IMAGE_TYPES = {"png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "webp": "image/webp"}
# What an address gives changes with the default version, or the avatar.
UNCACHED = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
BLOCK_BYTES = 2**20

# The number of bytes, and the bytes.
Body = tuple[int, Iterator[bytes]]


def plain_name(text: str, otherwise: str) -> str:
    """Its letters, digits, spaces, hyphens and underscores."""
    kept = (c for c in " ".join(text.split()) if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).strip() or otherwise


def attachment(name: str) -> dict[str, str]:
    in_ascii = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().strip()
    in_ascii = f"export{in_ascii}" if in_ascii.startswith(".") else in_ascii
    value = f"attachment; filename=\"{in_ascii}\"; filename*=UTF-8''{quote(name)}"
    return {"Content-Disposition": value}


def stored_file(path: Path, download_name: str | None = None) -> Response:
    try:
        found = path.stat()
    except FileNotFoundError:
        raise NotFound(f"{'Audio' if download_name else 'Picture'} file not found") from None
    media_type = (MEDIA_TYPES | IMAGE_TYPES).get(
        path.suffix[1:].lower(), "application/octet-stream"
    )
    headers = UNCACHED | (attachment(download_name) if download_name else {})
    return FileResponse(path, headers=headers, media_type=media_type, stat_result=found)


async def converted(app: Services, source: Path, extension: str | None) -> Path:
    """A conversion is kept, since a player asks for one file many times, a range at a time."""
    if extension in (None, source.suffix[1:].lower()):
        return source
    if not (path := source.with_suffix(f".{extension}")).is_file():
        await app.run_heavy(lambda: _convert(source, path))
    return path


async def made_file(
    app: Services, make: Callable[[BinaryIO], Body | object], media_type: str, name: str | None
) -> Response:
    """`make` writes it, or returns a body that it reads from what it wrote."""
    file = nameless_file(app.library.folder)
    try:
        made = await app.run_heavy(lambda: make(file))
        size, blocks = made if isinstance(made, tuple) else _contents(file)
    except BaseException:
        file.close()
        raise
    headers = {"Content-Length": str(size), **(attachment(name) if name else {})}
    return StreamingResponse(_closing(file, blocks), headers=headers, media_type=media_type)


def _contents(file: BinaryIO) -> Body:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size, iter(partial(file.read, BLOCK_BYTES), b"")


def _closing(file: BinaryIO, blocks: Iterator[bytes]) -> Iterator[bytes]:
    with file:
        yield from blocks


def _convert(source: Path, path: Path) -> None:
    from voicebox.audio.stored import read_stored, write_audio  # FFmpeg is slow to import.

    if path.is_file():  # An earlier request has made it meanwhile.
        return
    with growing(path) as file:
        write_audio(read_stored(source), file, FORMATS[path.suffix[1:]])
    if not source.is_file():  # Deleted meanwhile.
        path.unlink(missing_ok=True)
