"""A generation as a zip, with all its versions. Voicebox 0.5.0 takes the first WAV from it."""

import json
import sqlite3
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import BaseModel, Field

from voicebox import MB
from voicebox.chains import Chain
from voicebox.clock import now
from voicebox.errors import InvalidInput, NotFound
from voicebox.exchange.recordings import absent_profile, insert_finished, split_name
from voicebox.exchange.zips import MANIFEST, Archive, reading_archive, writing_archive
from voicebox.library.database import MAX_NAME_CHARS, new_id
from voicebox.library.generations import Generation
from voicebox.library.library import Library
from voicebox.library.loose_files import GENERATIONS, TIMINGS, adding, growing, unmark_loose
from voicebox.library.versions import FIRST_LABEL, Version
from voicebox.speech.plan import Delivery
from voicebox.text.timings import Timing, encode_timings

VERSION = "1.0"
# Enough for the longest text.
MAX_TIMINGS_BYTES = 64 * MB


class ArchivedGeneration(Delivery):
    """The defaults are what Voicebox 0.5.0 assumes of what its archives leave out."""

    language: str = Field(max_length=20)
    duration: float | None
    engine: str = Field("qwen", max_length=50)
    designed: bool = False
    is_favorited: bool = False
    source: str = Field("manual", max_length=50)


class ArchivedVersion(BaseModel):
    filename: str
    id: str = ""
    label: str = Field(default=FIRST_LABEL, max_length=100)
    is_default: bool | None = False
    effects_chain: Chain | None = None
    source_version_id: str | None = None
    created_at: datetime | None = None
    duration: float = 0


class ArchivedProfile(BaseModel):
    name: str = Field(default="Unknown Profile", min_length=1, max_length=MAX_NAME_CHARS)


class Manifest(BaseModel):
    version: str
    generation: ArchivedGeneration
    profile: ArchivedProfile = ArchivedProfile()
    versions: list[ArchivedVersion] = Field([], max_length=400)


def write_generation(
    library: Library, generation: Generation, wav: Path, destination: BinaryIO
) -> None:
    """`wav` is the default version, or its conversion if that is in another format."""
    versions, language = library.versions.of(generation.id), generation.settings["language"]
    own = ("id", "text", "duration", "created_at", "is_favorited", "source")
    manifest = {
        "version": VERSION,
        "generation": generation.settings | {name: getattr(generation, name) for name in own},
        "profile": {
            "id": generation.profile_id,
            "name": generation.profile_name,
            "language": language,
        },
        "versions": [_entry(version) for version in versions],
    }
    paths = [library.folder / version.audio_path for version in versions]
    if not all(map(Path.is_file, paths)):
        raise NotFound("The audio file of one of the versions is missing; delete that version")
    with writing_archive(destination) as archive:
        archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
        for path in dict.fromkeys([wav, *paths]):
            archive.write(path, f"audio/{path.name}")
        for path in paths:
            if (timings := path.with_suffix(f".{TIMINGS}")).is_file():
                listed = b",".join(timings.read_bytes().splitlines())
                archive.writestr(f"timings/{path.name}.json", b"[%s]" % listed)


def import_generation(library: Library, upload: BinaryIO) -> Generation:
    """All of it or nothing, with a new id and time."""
    generation_id = new_id()
    with reading_archive(upload, library.folder) as archive:
        manifest = archive.json(MANIFEST, Manifest)
        entries = _entries(archive, manifest)
        paths = [f"{GENERATIONS}/{new_id()}.{split_name(each.filename)[1]}" for each in entries]
        ids = {entry.id: Path(path).stem for entry, path in zip(entries, paths, strict=True)}
        with adding(library.database, paths):
            versions = [
                replace(
                    _unpack(library, archive, entry, generation_id, path),
                    source_version_id=ids.get(entry.source_version_id or "none"),
                )
                for entry, path in zip(entries, paths, strict=True)
            ]
            with library.database.transaction() as connection:
                insert_finished(connection, _row(connection, manifest, generation_id), versions)
                unmark_loose(connection, paths)
    return library.generations.get(generation_id)


def _entry(version: Version) -> dict[str, Any]:
    fields = {name: getattr(version, name, None) for name in ArchivedVersion.model_fields}
    return fields | {"filename": Path(version.audio_path).name}


def _entries(archive: Archive, manifest: Manifest) -> list[ArchivedVersion]:
    """Voicebox 0.5.0 lists versions whose files it has lost."""
    listed = [entry for entry in manifest.versions if f"audio/{entry.filename}" in archive.members]
    wavs = [name for name in archive.members if name.startswith("audio/") and name.endswith(".wav")]
    if not (listed or wavs):
        raise InvalidInput("it holds no audio")
    return listed or [ArchivedVersion(filename=wavs[0].removeprefix("audio/"))]


def _unpack(
    library: Library, archive: Archive, entry: ArchivedVersion, generation_id: str, path: str
) -> Version:
    audio = library.folder / path
    with growing(audio) as file:
        archive.copy(f"audio/{entry.filename}", file)
    with audio.open("rb") as file:
        seconds = library.decoder.checked_seconds(file)
    if (name := f"timings/{entry.filename}.json") in archive.members:
        with growing(audio.with_suffix(f".{TIMINGS}")) as file:
            file.write(encode_timings(archive.json(name, list[Timing], MAX_TIMINGS_BYTES)))
    made = entry.created_at and entry.created_at.replace(tzinfo=None)
    return Version(
        id=audio.stem,
        generation_id=generation_id,
        label=entry.label,
        audio_path=path,
        # Its own figure is exact, where the decoder's is rounded by resampling.
        duration=entry.duration if abs(entry.duration - seconds) < 0.01 else seconds,
        effects_chain=entry.effects_chain,
        is_default=bool(entry.is_default),
        created_at=made.isoformat(timespec="microseconds") if made else now(),
    )


def _row(connection: sqlite3.Connection, manifest: Manifest, generation_id: str) -> dict[str, Any]:
    """Under the profile of its name. Without one it is not given to another voice."""
    generation, name, own = (
        manifest.generation,
        manifest.profile.name,
        {"text", "is_favorited", "source"},
    )
    sql = "SELECT id FROM profiles WHERE name = ? ORDER BY deleted"
    found = connection.execute(sql, (name,)).fetchall()
    return generation.model_dump(include=own) | {
        "id": generation_id,
        "profile_id": found[0]["id"]
        if found
        else absent_profile(connection, name, generation.language),
        "settings": generation.model_dump(exclude={*own, "duration"}),
    }
