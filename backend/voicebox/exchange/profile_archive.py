"""A profile as a zip. Voicebox 0.5.0 reads its first three fields, its samples and its avatar."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import BaseModel, Field

from voicebox.audio.confined import Decoder
from voicebox.chains import Chain
from voicebox.clock import now
from voicebox.errors import InvalidInput, NotFound
from voicebox.exchange.avatars import MAX_AVATAR_BYTES, Avatar, fitted_avatar
from voicebox.exchange.zips import MANIFEST, reading_archive, writing_archive
from voicebox.files import write_atomically
from voicebox.library.database import free_name, insert, new_id
from voicebox.library.library import Library
from voicebox.library.loose_files import adding, unmark_loose
from voicebox.library.profiles import (
    DRAFT_COLUMNS,
    Profile,
    ProfileDraft,
    avatar_path,
    insert_profile,
    profile_names,
)
from voicebox.library.samples import new_sample
from voicebox.speech.profile_fields import ProfileIn

VERSION = "1.0"
SAMPLES = "samples.json"
WAV_HEADER_BYTES = 44
# Voicebox 0.5.0 set no limit on the transcript of an upload.
Transcript = Annotated[str, Field(max_length=10_000)]


class ArchivedProfile(ProfileIn):
    effects_chain: Chain | None = None


class Manifest(BaseModel):
    version: str
    profile: ArchivedProfile


@dataclass(frozen=True)
class Contents:
    draft: ProfileDraft
    samples: list[tuple[bytes, str]]
    avatar: Avatar | None


def write_profile(library: Library, profile: Profile, destination: BinaryIO) -> None:
    samples = library.samples.of_profile(profile.id)
    if not samples and profile.voice_type not in ("preset", "designed"):
        raise InvalidInput(f"The profile {profile.name!r} has no samples to export")
    files = {f"samples/{sample.id}.wav": library.folder / sample.audio_path for sample in samples}
    if not all(map(Path.is_file, files.values())):
        raise NotFound("The audio file of one of the samples is missing; delete that sample")
    if has_avatar := (avatar := library.folder / (profile.avatar_path or "")).is_file():
        files[f"avatar{avatar.suffix}"] = avatar
    fields = {name: getattr(profile, name) for name in DRAFT_COLUMNS}
    with writing_archive(destination) as archive:
        manifest = {"version": VERSION, "profile": fields, "has_avatar": has_avatar}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
        texts = {f"{sample.id}.wav": sample.reference_text for sample in samples}
        archive.writestr(SAMPLES, json.dumps(texts, indent=2))
        for name, path in files.items():
            archive.write(path, name)


def read_profile(library: Library, upload: BinaryIO) -> Contents:
    with reading_archive(upload, library.folder) as archive:
        draft, samples, avatar = (
            ProfileDraft(**archive.json(MANIFEST, Manifest).profile.drafted()),
            [],
            None,
        )
        for name, text in archive.json(SAMPLES, dict[str, Transcript]).items():
            with archive.unpacked(f"samples/{name}") as file:
                samples.append((_checked_sample(library.decoder, name, file), text))
        for name in archive.members:
            if name.startswith("avatar."):
                with suppress(InvalidInput):  # A voice is worth having without its picture.
                    avatar = fitted_avatar(archive.read(name, MAX_AVATAR_BYTES))
    return Contents(draft, samples, avatar)


def store_profile(library: Library, contents: Contents) -> Profile:
    """All of it or nothing, under its name or the first free one after it."""
    profile_id, database = new_id(), library.database
    samples = {new_sample(profile_id, text): wav for wav, text in contents.samples}
    files, picture = {sample.audio_path: wav for sample, wav in samples.items()}, None
    if contents.avatar:
        files[picture := avatar_path(profile_id, contents.avatar.extension)] = contents.avatar.image
    with adding(database, list(files)):
        for path, content in files.items():
            write_atomically(library.folder / path, content)
        with database.transaction() as connection:
            name = free_name(contents.draft.name, profile_names(connection))
            insert_profile(
                connection, replace(contents.draft, name=name), profile_id, avatar_path=picture
            )
            for sample in samples:
                insert(connection, "samples", asdict(sample) | {"created_at": now()})
            unmark_loose(connection, list(files))
    return library.profiles.get(profile_id)


def _checked_sample(decoder: Decoder, name: str, file: BinaryIO) -> bytes:
    """One that already has the form and length of a sample keeps its bytes."""
    try:
        wav = decoder.reference_wav(file)
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error}") from error
    file.seek(0)
    original = file.read(len(wav))
    is_ready = len(original) == len(wav) and original.startswith(wav[:WAV_HEADER_BYTES])
    return original if is_ready else wav
