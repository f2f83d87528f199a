"""`clone`: recordings into a profile that is ready to speak, without a server."""

import logging
from argparse import Namespace
from asyncio import to_thread
from contextlib import aclosing, closing
from pathlib import Path
from typing import NamedTuple

from voicebox.audio.confined import Decoder
from voicebox.commands.say import fit_voice
from voicebox.errors import InvalidInput
from voicebox.folders import find_folders
from voicebox.library.database import MAX_NAME_CHARS
from voicebox.library.library import Library
from voicebox.library.profiles import Profile, ProfileDraft
from voicebox.library.samples import MAX_TRANSCRIPT_CHARS
from voicebox.models.entries import LANGUAGES
from voicebox.settings import Limits
from voicebox.speech.admission import checked_plan
from voicebox.speech.named_voices import saved_profile
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.plan import SpeechRequest
from voicebox.speech.sample_texts import doubt_about, other_language, write_transcript
from voicebox.speech.script import script_for
from voicebox.speech.transcriber import Transcriber
from voicebox.speech.voices import DEFAULT_LANGUAGE, recording_of
from voicebox.text.scripts import language_by_script

log = logging.getLogger(__name__)


class NewSample(NamedTuple):
    wav: bytes
    text: str
    language: str


async def clone(arguments: Namespace, limits: Limits) -> None:
    """Nothing is stored until every recording has been accepted."""
    _check(arguments)
    name, files, texts = arguments.name.strip(), arguments.recordings, arguments.text
    folders = find_folders(arguments.data_dir)
    with closing(Decoder()) as decoder:
        wavs = [await to_thread(_reference, decoder, file) for file in files]
    folders.make_data()
    async with aclosing(Pipeline(folders, limits)) as pipeline:
        with closing(Library(folders.data)) as library:
            profile, transcriber = _extended(library, name, arguments.add), Transcriber(pipeline)
            language = profile.language if profile else arguments.language
            samples: list[NewSample] = []
            for file, wav, text in zip(files, wavs, texts or [""] * len(files), strict=True):
                samples.append(await _sample(transcriber, file, wav, text.strip(), language))
                language = language or samples[0].language
            draft = ProfileDraft(name=name, language=language, voice_type="cloned")
            profile = profile or library.profiles.create(draft)
            for file, new in zip(files, samples, strict=True):
                recording = recording_of(
                    library, library.samples.add(profile.id, new.wav, new.text)
                )
                if texts and (doubt := await doubt_about(transcriber, recording, language)):
                    log.warning("%s: %s", file, doubt)
            await _make_ready(pipeline, library, library.profiles.get(profile.id), samples[0].text)
    print(profile.id)


def _check(arguments: Namespace) -> None:
    if not 0 < len(arguments.name.strip()) <= MAX_NAME_CHARS:
        raise InvalidInput(f"A name must have 1 to {MAX_NAME_CHARS} characters")
    if arguments.language not in (None, *LANGUAGES):
        raise InvalidInput(f"The language must be one of {', '.join(LANGUAGES)}")
    if arguments.text and len(arguments.text) != len(arguments.recordings):
        raise InvalidInput("Give --text once for each recording, or not at all")
    if any(len(text) > MAX_TRANSCRIPT_CHARS for text in arguments.text):
        raise InvalidInput(f"A transcript may have {MAX_TRANSCRIPT_CHARS:,} characters at most")
    if any("\ud800" <= letter <= "\udfff" for letter in arguments.name + "".join(arguments.text)):
        raise InvalidInput("The name and the text must be UTF-8")


def _reference(decoder: Decoder, path: Path) -> bytes:
    with path.open("rb") as file:
        try:
            return decoder.reference_wav(file)
        except InvalidInput as error:
            raise InvalidInput(f"{path}: {error}") from error


def _extended(library: Library, name: str, add: bool) -> Profile | None:
    profile = saved_profile(library, name)
    if profile and not add:
        raise InvalidInput(f"A profile named {profile.name!r} exists; --add gives it more samples")
    if add and not (profile and profile.voice_type == "cloned"):
        raise InvalidInput(f"No cloned profile is named {name!r}")
    return profile


async def _sample(
    transcriber: Transcriber, file: Path, wav: bytes, text: str, language: str | None
) -> NewSample:
    if text:
        return NewSample(wav, text, language or language_by_script(text) or DEFAULT_LANGUAGE)
    text, heard = await write_transcript(transcriber, wav, language)
    log.info("%s says: %s", file, text)
    if not language and heard not in LANGUAGES:
        raise InvalidInput(f"{file} seems to be in {heard}, which no engine speaks; see --language")
    if language and (doubt := other_language(heard, language)):
        log.warning("%s: %s", file, doubt)
    return NewSample(wav, text, heard)


async def _make_ready(pipeline: Pipeline, library: Library, profile: Profile, text: str) -> None:
    log.info("Saved the profile %r.", profile.name)
    request = SpeechRequest.model_validate({"text": text})
    plan = await checked_plan(pipeline, library, request, profile)
    script = await script_for(pipeline.downloads, library, plan, profile)
    if pipeline.needs_fit(script):
        await pipeline.download(script)
        await fit_voice(pipeline, script)
    log.info("It speaks with %s: give its name to say --voice.", script.model.display_name)
