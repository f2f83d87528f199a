from asyncio import to_thread
from dataclasses import asdict
from typing import Annotated, BinaryIO

from pydantic import BaseModel, InstanceOf, StringConstraints
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voicebox.api.inputs import MB, read_form, read_json
from voicebox.api.responses import audio_file, message
from voicebox.api.services import services
from voicebox.errors import InvalidInput, NotFound

MAX_UPLOAD_BYTES = 50 * MB


class TranscriptIn(BaseModel):
    reference_text: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)
    ]


class SampleIn(TranscriptIn):
    file: InstanceOf[UploadFile]


def _reference_wav(file: BinaryIO) -> bytes:
    # FFmpeg's libraries are too slow to load at start-up.
    from voicebox.audio.encode import encode_wav
    from voicebox.audio.reference import prepare_reference

    return encode_wav(prepare_reference(file))


async def add_sample(request: Request) -> Response:
    samples, profile_id = services(request).library.samples, request.path_params["id"]
    async with read_form(request, SampleIn, MAX_UPLOAD_BYTES) as form:
        wav = await to_thread(_reference_wav, form.file.file)
    try:
        sample = await to_thread(samples.add, profile_id, wav, form.reference_text)
    except NotFound as error:
        raise InvalidInput(str(error)) from error  # Clients expect 400 from this route.
    return JSONResponse(asdict(sample))


def list_samples(request: Request) -> Response:
    samples = services(request).library.samples.of_profile(request.path_params["id"])
    return JSONResponse([asdict(sample) for sample in samples])


async def update_sample(request: Request) -> Response:
    body, samples = await read_json(request, TranscriptIn), services(request).library.samples
    sample = await to_thread(samples.set_text, request.path_params["id"], body.reference_text)
    return JSONResponse(asdict(sample))


def delete_sample(request: Request) -> Response:
    services(request).library.samples.delete(request.path_params["id"])
    return message("Sample deleted")


def get_sample_audio(request: Request) -> Response:
    library = services(request).library
    sample = library.samples.get(request.path_params["id"])
    return audio_file(library.folder / sample.audio_path, f"sample_{sample.id}.wav")


ROUTES = (
    Route("/profiles/samples/{id}", update_sample, methods=["PUT"]),
    Route("/profiles/samples/{id}", delete_sample, methods=["DELETE"]),
    Route("/profiles/{id}/samples", add_sample, methods=["POST"]),
    Route("/profiles/{id}/samples", list_samples),
    Route("/samples/{id}", get_sample_audio),
)
