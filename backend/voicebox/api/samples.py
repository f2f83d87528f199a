from asyncio import to_thread
from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import BaseModel, StringConstraints
from starlette.requests import Request
from starlette.responses import Response

from voicebox import MB
from voicebox.api.files import stored_file
from voicebox.api.inputs import Upload
from voicebox.api.live import while_connected
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, message
from voicebox.api.services import Services, services
from voicebox.errors import unknown_as_invalid
from voicebox.library.samples import MAX_TRANSCRIPT_CHARS, Sample
from voicebox.speech.sample_texts import doubt_about, other_language, write_transcript
from voicebox.speech.voices import recording_of


class TranscriptIn(BaseModel):
    reference_text: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TRANSCRIPT_CHARS)
    ]


class SampleIn(Upload):
    max_file_bytes = 50 * MB
    reference_text: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=MAX_TRANSCRIPT_CHARS)
    ] = ""


@dataclass(frozen=True)
class CheckedSample(Sample):
    warning: str | None


async def add_sample(request: Request, form: SampleIn) -> Json[CheckedSample]:
    app, text = services(request), form.reference_text
    wav = await app.run_heavy(lambda: app.library.decoder.reference_wav(form.file.file))
    with unknown_as_invalid():
        profile = await to_thread(app.library.profiles.get, request.path_params["id"])
        if not text:
            writing = write_transcript(app.transcriber, wav, profile.language)
            text, language = await while_connected(request, writing)
        sample = await to_thread(app.library.samples.add, profile.id, wav, text)
    if form.reference_text:
        return await _checked(app, sample)
    return Json(CheckedSample(**asdict(sample), warning=other_language(language, profile.language)))


async def _checked(app: Services, sample: Sample) -> Json[CheckedSample]:
    profile = await to_thread(app.library.profiles.get, sample.profile_id)
    warning = await doubt_about(
        app.transcriber, recording_of(app.library, sample), profile.language
    )
    return Json(CheckedSample(**asdict(sample), warning=warning))


def list_samples(request: Request) -> Json[list[Sample]]:
    return Json(services(request).library.samples.of_profile(request.path_params["id"]))


async def update_sample(request: Request, body: TranscriptIn) -> Json[CheckedSample]:
    app, sample_id = services(request), request.path_params["id"]
    sample = await to_thread(app.library.samples.set_text, sample_id, body.reference_text)
    return await _checked(app, sample)


def delete_sample(request: Request) -> Json[Message]:
    services(request).library.samples.delete(request.path_params["id"])
    return message("Sample deleted")


def get_sample_audio(request: Request) -> Response:
    library = services(request).library
    sample = library.samples.get(request.path_params["id"])
    return stored_file(library.folder / sample.audio_path, f"sample_{sample.id}.wav")


ROUTES = (
    Operation("PUT /profiles/samples/{id}", update_sample, "Correct a sample's transcript"),
    Operation("DELETE /profiles/samples/{id}", delete_sample, "Delete a sample"),
    Operation("POST /profiles/{id}/samples", add_sample, "Add a recording to a profile"),
    Operation("GET /profiles/{id}/samples", list_samples, "A profile's samples"),
    Operation("GET /samples/{id}", get_sample_audio, "A sample's audio", ["audio/wav"]),
)
