from asyncio import to_thread
from typing import Annotated

from pydantic import BaseModel, StringConstraints
from starlette.requests import Request
from starlette.responses import Response

from voicebox.api.inputs import MB, Upload
from voicebox.api.operations import Operation
from voicebox.api.responses import Json, Message, audio_file, message
from voicebox.api.services import services
from voicebox.audio.confined import reference_wav
from voicebox.errors import InvalidInput, NotFound
from voicebox.library.samples import Sample


class TranscriptIn(BaseModel):
    reference_text: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)
    ]


class SampleIn(Upload, TranscriptIn):
    max_file_bytes = 50 * MB


async def add_sample(request: Request, form: SampleIn) -> Json[Sample]:
    app, profile_id = services(request), request.path_params["id"]
    wav = await app.run_heavy(lambda: reference_wav(form.file.file))
    try:
        sample = await to_thread(app.library.samples.add, profile_id, wav, form.reference_text)
    except NotFound as error:
        raise InvalidInput(str(error)) from error  # Clients expect 400 from this route.
    return Json(sample)


def list_samples(request: Request) -> Json[list[Sample]]:
    return Json(services(request).library.samples.of_profile(request.path_params["id"]))


def update_sample(request: Request, body: TranscriptIn) -> Json[Sample]:
    samples = services(request).library.samples
    return Json(samples.set_text(request.path_params["id"], body.reference_text))


def delete_sample(request: Request) -> Json[Message]:
    services(request).library.samples.delete(request.path_params["id"])
    return message("Sample deleted")


def get_sample_audio(request: Request) -> Response:
    library = services(request).library
    sample = library.samples.get(request.path_params["id"])
    return audio_file(library.folder / sample.audio_path, f"sample_{sample.id}.wav")


ROUTES = (
    Operation("PUT /profiles/samples/{id}", update_sample, "Correct a sample's transcript"),
    Operation("DELETE /profiles/samples/{id}", delete_sample, "Delete a sample"),
    Operation("POST /profiles/{id}/samples", add_sample, "Add a recording to a profile"),
    Operation("GET /profiles/{id}/samples", list_samples, "A profile's samples"),
    Operation("GET /samples/{id}", get_sample_audio, "A sample's audio", ["audio/wav"]),
)
