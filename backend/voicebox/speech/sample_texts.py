"""Writes a sample's transcript, or says what is wrong with the one that it was given."""

import asyncio
from asyncio import to_thread
from contextlib import suppress
from difflib import SequenceMatcher
from io import BytesIO
from pathlib import Path

from voicebox.errors import InvalidInput, VoiceboxError
from voicebox.hearing import HEARING_RATE, Heard, Listening, to_pcm
from voicebox.models.entries import LANGUAGES, Model
from voicebox.speech.recordings import check_transcripts
from voicebox.speech.transcriber import Transcriber
from voicebox.text.passages import spoken_form
from voicebox.text.scripts import is_foreign
from voicebox.utterance import Recording

# Of their letters. Half of the right transcript scores 0.67, and another sentence under 0.5.
LEAST_LIKENESS = 0.7
# An upload does not wait longer for a check that nobody asked for.
CHECK_SECONDS = 10


async def write_transcript(
    transcriber: Transcriber, wav: bytes, language: str | None
) -> tuple[str, str]:
    """With its language, which may not be the expected one: told that, Whisper would translate."""
    model = transcriber.at_hand() or transcriber.usual
    heard = await _hear(transcriber, model, wav, None)
    if heard.text and heard.language not in LANGUAGES and language:
        heard = await _hear(transcriber, model, wav, language)
    if not (heard.text and heard.language):
        raise InvalidInput("No words were heard in the sample; record it again, or give its text")
    return heard.text, heard.language


def other_language(heard: str, expected: str) -> str | None:
    if heard == expected:
        return None
    return f"The sample seems to be in {heard}, and the profile's language is {expected}"


async def doubt_about(transcriber: Transcriber, recording: Recording, language: str) -> str | None:
    """It never downloads a model. Without one, it goes by the transcript's length."""
    with suppress(TimeoutError, VoiceboxError, OSError):
        if model := transcriber.at_hand():
            async with asyncio.timeout(CHECK_SECONDS):
                wav = await to_thread(Path(recording.path).read_bytes)
                heard = (await _hear(transcriber, model, wav, language)).text
            if not await to_thread(are_alike, recording.transcript, heard, language):
                found = repr(heard) if heard else "no words"
                return f"The transcript does not match the sample, in which Whisper hears {found}"
            return None
    try:
        await to_thread(check_transcripts, [recording])
    except VoiceboxError as error:
        return str(error)
    return None


def are_alike(transcript: str, heard: str, language: str) -> bool:
    if is_foreign(heard, language):
        return True  # The small models write Hindi in Urdu's script, which proves nothing.
    given, found = (
        "".join(filter(str.isalnum, spoken_form(text, language).casefold()))
        for text in (transcript, heard)
    )
    return SequenceMatcher(None, given, found, autojunk=False).ratio() >= LEAST_LIKENESS


async def _hear(transcriber: Transcriber, model: Model, wav: bytes, language: str | None) -> Heard:
    return await transcriber.hear_all(await to_thread(_pcm, wav), model, Listening(language))


def _pcm(wav: bytes) -> BytesIO:
    # FFmpeg is too slow to import at start-up.
    from voicebox.audio.decode import decode
    from voicebox.audio.reference import MAX_DECODED_SECONDS

    return BytesIO(to_pcm(decode(BytesIO(wav), HEARING_RATE, MAX_DECODED_SECONDS).samples))
