"""Puts audio that was made elsewhere into the history."""

import shutil
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, BinaryIO

from voicebox.audio.formats import IMPORTED
from voicebox.clock import now
from voicebox.errors import InvalidInput
from voicebox.library.database import free_name, insert, new_id
from voicebox.library.generations import Generation, Status
from voicebox.library.library import Library
from voicebox.library.loose_files import GENERATIONS, adding, growing, unmark_loose
from voicebox.library.profiles import IMPORT, ProfileDraft, insert_profile, profile_names
from voicebox.library.versions import Version, insert_version, make_default, new_version

PROFILE_NAME = "Imported Audio"


def import_recording(library: Library, name: str, upload: BinaryIO) -> Generation:
    """Its bytes are kept as they were sent."""
    stem, extension = split_name(name)
    seconds = library.decoder.checked_seconds(upload)
    path = f"{GENERATIONS}/{(generation_id := new_id())}.{extension}"
    with adding(library.database, [path]):
        with growing(library.folder / path) as file:
            upload.seek(0)
            shutil.copyfileobj(upload, file)
        with library.database.transaction() as connection:
            row = {
                "id": generation_id,
                "profile_id": _imports_profile(connection),
                "text": stem or PROFILE_NAME,
                "source": IMPORT,
                "settings": {"language": "en", "engine": IMPORT},
            }
            version = new_version(connection, generation_id, "take", path, seconds)
            insert_finished(connection, row, [version])
            unmark_loose(connection, [path])
    return library.generations.get(generation_id)


def split_name(name: str) -> tuple[str, str]:
    """Its stem, and an extension that we keep."""
    stem, _, extension = PurePosixPath(name.replace("\\", "/")).name.rpartition(".")
    if extension.lower() not in IMPORTED:
        raise InvalidInput(f"The file's name must end in .{', .'.join(IMPORTED)}")
    return stem, extension.lower()


def insert_finished(
    connection: sqlite3.Connection, row: dict[str, Any], versions: Sequence[Version]
) -> None:
    """A version's source that is not among those before it is forgotten."""
    insert(connection, "generations", {"status": Status.COMPLETED, "created_at": now()} | row)
    known: set[str] = set()
    for version in versions:
        source = version.source_version_id if version.source_version_id in known else None
        insert_version(connection, replace(version, source_version_id=source))
        known.add(version.id)
    if versions:
        make_default(connection, max(versions, key=lambda version: version.is_default))


def absent_profile(
    connection: sqlite3.Connection, name: str, language: str, profile_id: str | None = None
) -> str:
    """Like a deleted one, it gives generations a name and is not listed."""
    draft = ProfileDraft(name=name, language=language, voice_type="cloned")
    return insert_profile(connection, draft, profile_id, deleted=True)


def _imports_profile(connection: sqlite3.Connection) -> str:
    sql = "SELECT id FROM profiles WHERE voice_type = ? AND NOT deleted"
    if found := connection.execute(sql, (IMPORT,)).fetchall():
        return str(found[0]["id"])
    name = free_name(PROFILE_NAME, profile_names(connection))
    return insert_profile(connection, ProfileDraft(name=name, language="en", voice_type=IMPORT))
