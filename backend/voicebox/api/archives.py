from asyncio import to_thread
from dataclasses import replace
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from voicebox import MB
from voicebox.api.audio import finished, name_by_text
from voicebox.api.files import converted, made_file, plain_name
from voicebox.api.inputs import Upload
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message
from voicebox.api.services import services
from voicebox.exchange import generation_archive, profile_archive
from voicebox.library.profiles import Profile
from voicebox.speech.voices import settle_profile

ZIP = "application/zip"


class ProfileArchiveIn(Upload):
    max_file_bytes = 100 * MB


class GenerationArchiveIn(Upload):
    max_file_bytes = 2048 * MB


class ImportedGeneration(Message):
    id: str
    profile_id: str
    profile_name: str
    text: str


async def export_profile(request: Request) -> Response:
    app = services(request)
    profile = await to_thread(app.library.profiles.get, request.path_params["id"])
    write = partial(profile_archive.write_profile, app.library, profile)
    name = f"profile-{plain_name(profile.name, 'voice')}.voicebox.zip"
    return await made_file(app, write, ZIP, name)


async def import_profile(request: Request, form: ProfileArchiveIn) -> Json[Profile]:
    app = services(request)
    read = partial(profile_archive.read_profile, app.library, form.file.file)
    contents = await app.run_heavy(read)
    contents = replace(contents, draft=await settle_profile(app.pipeline.downloads, contents.draft))
    return Json(await to_thread(profile_archive.store_profile, app.library, contents))


async def export_generation(request: Request) -> Response:
    app, (generation, path) = services(request), await to_thread(finished, request)
    wav = await converted(app, path, "wav")
    write = partial(generation_archive.write_generation, app.library, generation, wav)
    return await made_file(app, write, ZIP, f"generation-{name_by_text(generation)}.voicebox.zip")


async def import_generation(
    request: Request, form: GenerationArchiveIn
) -> Json[ImportedGeneration]:
    app = services(request)
    read = partial(generation_archive.import_generation, app.library, form.file.file)
    made = await app.run_heavy(read)
    return Json(
        {
            "id": made.id,
            "profile_id": made.profile_id,
            "profile_name": made.profile_name,
            "text": made.text,
            "message": f"Generation imported under {made.profile_name}",
        }
    )


ROUTES = (
    Operation("GET /profiles/{id}/export", export_profile, "A profile as an archive", [ZIP]),
    Operation("POST /profiles/import", import_profile, "Make a profile from an archive"),
    Operation("GET /history/{id}/export", export_generation, "A generation as an archive", [ZIP]),
    Operation("POST /history/import", import_generation, "Add a generation from an archive"),
)
