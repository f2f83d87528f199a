"""Speech to text, in Voicebox's form and in OpenAI's."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import BinaryIO, Literal, NotRequired

from pydantic import Field
from starlette.requests import Request
from starlette.responses import Response
from typing_extensions import TypedDict

from voicebox import MB
from voicebox.api.inputs import Upload
from voicebox.api.live import LiveResponse, while_connected
from voicebox.api.openai import Name
from voicebox.api.operations import Operation
from voicebox.api.responses import EVENTS, Json, openai_error, openai_event
from voicebox.api.services import Services, services
from voicebox.errors import NotFound, VoiceboxError
from voicebox.files import nameless_file
from voicebox.hearing import Heard, Listening
from voicebox.models.entries import Model
from voicebox.models.whisper import (
    OPENAI_LISTENERS,
    WHISPERS,
    find_whisper,
    named_whisper,
    whisper_language,
)
from voicebox.text.subtitles import MEDIA_TYPES, subtitles
from voicebox.text.timings import Timing

PLAIN_TEXT = "text/plain; charset=utf-8"


class AudioIn(Upload):
    max_file_bytes = 2048 * MB
    language: Name = ""
    model: Name = ""


class TranscriptionIn(AudioIn):
    prompt: str = Field("", max_length=4096)
    response_format: Literal["json", "text", "srt", "vtt", "verbose_json"] = "json"
    granularities: list[Literal["segment", "word"]] = Field([], alias="timestamp_granularities[]")
    stream: bool = False


class Transcript(TypedDict):
    text: str
    duration: float
    language: str | None


class SegmentOut(TypedDict):
    id: int
    start: float
    end: float
    text: str


class WordOut(TypedDict):
    word: str
    start: float
    end: float


class Transcription(TypedDict):
    text: str
    duration: NotRequired[float]
    language: NotRequired[str]
    segments: NotRequired[list[SegmentOut]]
    words: NotRequired[list[WordOut]]


async def transcribe(request: Request, form: AudioIn) -> Json[Transcript]:
    app = services(request)
    model = named_whisper(form.model) if form.model else app.transcriber.usual
    heard = await _hear(request, form, model, Listening(whisper_language(form.language)))
    return Json({"text": heard.text, "duration": heard.until, "language": heard.language})


async def create_transcription(
    request: Request, form: TranscriptionIn
) -> Json[Transcription] | Response:
    app, kind = services(request), form.response_format
    is_usual = not form.model or form.model.startswith(OPENAI_LISTENERS)
    if not (model := app.transcriber.usual if is_usual else find_whisper(form.model)):
        names = ", ".join([*OPENAI_LISTENERS, *(each.name for each in WHISPERS.values())])
        raise NotFound(f"The model {form.model!r} does not exist; the models are {names}")
    listening = Listening(
        whisper_language(form.language),
        form.prompt or None,
        time_segments=kind == "verbose_json",
        time_words=kind in MEDIA_TYPES or (kind == "verbose_json" and "word" in form.granularities),
    )
    if form.stream:
        events = _events(app, await decoded(app, form.file.file), model, listening)
        return LiveResponse(events, "text/event-stream", {})
    heard = await _hear(request, form, model, listening)
    if kind == "text":
        return Response(f"{heard.text}\n", media_type=PLAIN_TEXT)
    if kind in MEDIA_TYPES:
        cues = await app.run_heavy(lambda: "".join(subtitles(_timings(heard), kind)))
        return Response(cues, media_type=MEDIA_TYPES[kind])
    return Json(_verbose(heard, listening) if kind == "verbose_json" else {"text": heard.text})


async def decoded(app: Services, upload: BinaryIO) -> BinaryIO:
    pcm = nameless_file()
    try:
        await app.run_heavy(lambda: app.library.decoder.write_pcm(upload, pcm))
    except BaseException:
        pcm.close()
        raise
    return pcm


async def _hear(request: Request, form: AudioIn, model: Model, listening: Listening) -> Heard:
    app = services(request)
    with await decoded(app, form.file.file) as pcm:
        return await while_connected(request, app.transcriber.hear_all(pcm, model, listening))


async def _events(
    app: Services, pcm: BinaryIO, model: Model, listening: Listening
) -> AsyncGenerator[bytes, None]:
    text = ""
    try:
        with pcm:
            async with aclosing(app.transcriber.hear(pcm, model, listening)) as parts:
                async for part in parts:
                    if delta := "".join(segment.text for segment in part.segments):
                        delta = delta if text else delta.lstrip()
                        text += delta
                        yield openai_event({"type": "transcript.text.delta", "delta": delta})
    except VoiceboxError as error:
        if not text:
            raise
        yield openai_event({"type": "error", **openai_error(500, str(error))})
    else:
        yield openai_event({"type": "transcript.text.done", "text": text})


def _timings(heard: Heard) -> list[Timing]:
    """A caption has the space that follows its word, where Whisper's words have the one before."""
    following = (word.text for word in heard.words[1:])
    return [
        Timing(word.text, 0, 0, word.start, word.end, word.text.strip() + " " * (after[:1] == " "))
        for word, after in zip(heard.words, [*following, ""], strict=False)
    ]


def _verbose(heard: Heard, listening: Listening) -> Transcription:
    out = Transcription(text=heard.text, duration=heard.until)
    out["language"] = heard.language or listening.language or ""
    out["segments"] = [
        SegmentOut(id=index, start=said.start, end=said.end, text=said.text)
        for index, said in enumerate(heard.segments)
    ]
    if listening.time_words:
        out["words"] = [WordOut(word=w.text.strip(), start=w.start, end=w.end) for w in heard.words]
    return out


TEXT_TYPES = (PLAIN_TEXT, *MEDIA_TYPES.values(), *EVENTS)
ROUTES = (
    Operation("POST /transcribe", transcribe, "The words of a recording"),
    Operation("POST /v1/audio/transcriptions", create_transcription, "Transcribe", TEXT_TYPES),
)
