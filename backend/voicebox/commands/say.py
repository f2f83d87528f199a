"""`say`: one text into one file, without a server."""

import logging
from argparse import Namespace
from asyncio import to_thread
from contextlib import aclosing, closing, suppress
from datetime import timedelta
from pathlib import Path

from pydantic import ValidationError

from voicebox.audio.formats import FORMATS
from voicebox.commands.progress import ProgressLine
from voicebox.commands.text_input import read_text
from voicebox.errors import DownloadFailed, InvalidInput
from voicebox.files import remove_partial_files, write_atomically
from voicebox.folders import find_folders
from voicebox.library.library import Library, library_if_any
from voicebox.models.catalogue import FALLBACK_ENGINE, find_engine
from voicebox.models.entries import Engine
from voicebox.settings import Limits
from voicebox.speech.admission import checked_plan
from voicebox.speech.chapters import Chapters
from voicebox.speech.clip import Clip
from voicebox.speech.named_voices import named_voice
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.plan import SpeechRequest, describe_faults, ignored_fields
from voicebox.speech.saved_takes import SavedTakes
from voicebox.speech.script import Script, script_for
from voicebox.text.subtitles import MEDIA_TYPES, subtitles
from voicebox.text.timings import read_timings

CHAPTERED = (".m4b", ".m4a")

log = logging.getLogger(__name__)


def checked_request(arguments: Namespace) -> SpeechRequest:
    _check_destination(arguments.output, list(FORMATS))
    if arguments.subtitles:
        _check_destination(arguments.subtitles, list(MEDIA_TYPES))
    text = read_text(arguments.text, arguments.file, arguments.encoding)
    try:
        return SpeechRequest.model_validate(vars(arguments) | {"text": text})
    except ValidationError as error:
        raise InvalidInput(describe_faults(error)) from error


async def say(arguments: Namespace, request: SpeechRequest, limits: Limits) -> None:
    folders = find_folders(arguments.data_dir)
    async with aclosing(Pipeline(folders, limits)) as pipeline:
        with library_if_any(folders.data) as library:
            script = await _script(pipeline, library, request, arguments.voice)
        for field in ignored_fields(script.plan):
            log.warning("%s ignores --%s.", script.model.display_name, field)
        await fit_voice(pipeline, script)
        seconds = await _write(pipeline, script, arguments.output, arguments.subtitles)
    log.info("Wrote %.1f s of speech to %s", seconds, arguments.output)


async def fit_voice(pipeline: Pipeline, script: Script) -> None:
    with closing(ProgressLine("Fitting the voice")) as progress:
        await pipeline.fit(script, lambda share: progress.show(share, script.model.display_name))


def _check_destination(path: Path, extensions: list[str]) -> None:
    if path.suffix[1:].lower() not in extensions or path.is_dir():
        raise InvalidInput(
            f"Cannot write {path}: it must be a file ending in .{', .'.join(extensions)}"
        )


async def _script(
    pipeline: Pipeline, library: Library | None, request: SpeechRequest, voice: str | None
) -> Script:
    async def downloaded(engine: Engine | None) -> Script:
        profile = await named_voice(pipeline.downloads, library, voice, engine, request)
        plan = await checked_plan(pipeline, library, request, profile)
        script = await script_for(pipeline.downloads, library, plan, profile)
        await pipeline.download(script)
        return script

    try:
        return await downloaded(find_engine(request.engine) if request.engine else None)
    except DownloadFailed as failure:
        if voice or request.engine:
            raise
        engine = FALLBACK_ENGINE
        log.warning("%s. Using %s's %s instead.", failure, engine.name, engine.default_preset)
        return await downloaded(engine)


async def _write(pipeline: Pipeline, script: Script, output: Path, captions: Path | None) -> float:
    """Until it is done, the work lies in a folder beside the output, where a rerun finds it."""
    scratch = output.with_name(f"{output.name}.partial")
    remove_partial_files(scratch)
    saved, timings = SavedTakes(scratch), scratch / "timings.jsonl"
    if count := saved.count():
        log.info("Resuming with %d chunks from %s", count, scratch)
    clip, chapters = Clip(output, timings, scratch), Chapters(output.stem)
    try:
        with closing(ProgressLine("Speaking")) as progress:
            async with aclosing(pipeline.speak(script, saved=saved)) as pieces:
                async for piece in pieces:
                    await to_thread(clip.add, piece)
                    chapters.add(piece)
                    progress.show(
                        piece.progress, f"{timedelta(seconds=round(clip.seconds))} of speech"
                    )
        clip.finish(chapters.starts if output.suffix.lower() in CHAPTERED else None)
        if captions:
            cues = subtitles(read_timings(timings), captions.suffix[1:].lower())
            write_atomically(captions, "".join(cues).encode())
        saved.clear()
    finally:
        clip.discard()
        timings.unlink(missing_ok=True)
        with suppress(OSError):
            scratch.rmdir()  # Unless it holds takes.
    return clip.seconds
