"""Reads an uploaded zip within bounds. No name in it ever becomes a path."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import TypeAdapter, ValidationError

from voicebox import MB
from voicebox.errors import InvalidInput
from voicebox.files import nameless_file

MANIFEST = "manifest.json"
# Speech shrinks by a fifth. Past the allowance, a file may expand only this many times.
ALLOWANCE_BYTES, MAX_EXPANSION = 200 * MB, 20
MAX_JSON_BYTES = 16 * MB
MAX_MEMBERS = 1000
# zipfile has many ways to say that a file is not what it claims.
DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)

T = TypeVar("T")


class Archive:
    def __init__(self, file: ZipFile, size: int, scratch: Path) -> None:
        self._file, self._scratch = file, scratch
        self._budget = self._limit = max(ALLOWANCE_BYTES, MAX_EXPANSION * size)
        members = {info.filename.replace("\\", "/"): info for info in file.infolist()}
        if len(members) > MAX_MEMBERS:
            raise InvalidInput(f"it holds over {MAX_MEMBERS:,} files")
        # One that was unpacked and zipped again has gained a folder.
        manifests = (name for name in members if f"/{name}".endswith(f"/{MANIFEST}"))
        root = min(manifests, key=len, default="").removesuffix(MANIFEST)
        self.members = {n.removeprefix(root): i for n, i in members.items() if n.startswith(root)}

    def json(self, name: str, schema: type[T], limit: int = MAX_JSON_BYTES) -> T:
        content = self.read(name, limit)
        try:
            # Through the standard reader, which knows the encodings that editors save in.
            return TypeAdapter(schema).validate_json(json.dumps(json.loads(content)))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise InvalidInput(f"{name}: {place}: {fault['msg']}") from error
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{name} is not JSON: {error}") from error

    def read(self, name: str, limit: int) -> bytes:
        if (info := self._spend(name)).file_size > limit:
            raise InvalidInput(f"{name} is over {limit // MB} MB")
        with self._file.open(info) as member:
            return member.read(limit)

    def copy(self, name: str, destination: BinaryIO) -> None:
        with self._file.open(self._spend(name)) as member:
            shutil.copyfileobj(member, destination)

    @contextmanager
    def unpacked(self, name: str) -> Iterator[BinaryIO]:
        with nameless_file(self._scratch) as file:
            self.copy(name, file)
            yield file

    def _spend(self, name: str) -> ZipInfo:
        """zipfile yields no more than a member declares, but only deflate is bounded on the way."""
        if (info := self.members.get(name)) is None:
            raise InvalidInput(f"it lacks {name}")
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise InvalidInput(f"{name} is not compressed in the usual way, with deflate")
        self._budget -= info.file_size
        if self._budget < 0:
            raise InvalidInput(f"it expands to over {self._limit // MB} MB")
        return info


@contextmanager
def reading_archive(upload: BinaryIO, scratch: Path) -> Iterator[Archive]:
    try:
        with ZipFile(upload) as file:
            yield Archive(file, upload.seek(0, os.SEEK_END), scratch)
    except DAMAGE as error:
        raise InvalidInput(f"Invalid archive: it is damaged, or is not a zip ({error})") from error
    except InvalidInput as error:
        raise InvalidInput(f"Invalid archive: {error}") from error


def writing_archive(destination: BinaryIO) -> ZipFile:
    return ZipFile(destination, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False)
