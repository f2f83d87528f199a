"""Speaks one text without a server, for the command line."""

import logging
from contextlib import closing

from voicebox.errors import DownloadFailed, InvalidInput
from voicebox.folders import Folders
from voicebox.library.database import DATABASE_FILE
from voicebox.library.library import Library
from voicebox.library.profiles import ProfileDraft
from voicebox.models.catalogue import DEFAULT_ENGINE, FALLBACK_ENGINE, LISTED_ENGINES, find_engine
from voicebox.models.entries import Engine
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.plan import SpeechRequest, make_plan
from voicebox.speech.voices import preset_profile, recordings_of, voice_of
from voicebox.utterance import Audio, Recording

log = logging.getLogger(__name__)


async def say(folders: Folders, request: SpeechRequest, voice_name: str | None) -> Audio:
    pipeline = Pipeline(folders)

    async def speak(profile: ProfileDraft, recordings: tuple[Recording, ...] = ()) -> Audio:
        plan = await make_plan(pipeline.downloads, request, profile)
        return await pipeline.render(plan, await voice_of(pipeline.downloads, profile, recordings))

    async def speak_preset(engine: Engine, voice_id: str | None = None) -> Audio:
        engine.require_module()
        voice_id = voice_id or engine.default_preset
        if voice_id is None:
            raise InvalidInput(f"{engine.name} has no voice of its own; name a profile")
        return await speak(await preset_profile(pipeline.downloads, engine, voice_id))

    try:
        if voice_name and (saved := _saved_profile(folders, voice_name)):
            return await speak(*saved)
        if request.engine:
            return await speak_preset(find_engine(request.engine), voice_name)
        if voice_name:
            return await speak_preset(_engine_with_preset(voice_name), voice_name)
        try:
            return await speak_preset(DEFAULT_ENGINE)
        except DownloadFailed as failure:
            engine = FALLBACK_ENGINE
            log.warning("%s. Using %s's %s instead.", failure, engine.name, engine.default_preset)
            return await speak_preset(engine)
    finally:
        await pipeline.close()


def _saved_profile(
    folders: Folders, name: str
) -> tuple[ProfileDraft, tuple[Recording, ...]] | None:
    if (folders.data / DATABASE_FILE).exists():
        with closing(Library(folders.data)) as library:
            for profile in library.profiles.all():
                if name in (profile.id, profile.name):
                    return profile, recordings_of(library, profile.id)
    return None


def _engine_with_preset(voice_id: str) -> Engine:
    for engine in LISTED_ENGINES:
        listed = any(preset.voice_id == voice_id for preset in engine.presets)
        if listed or (engine.preset_index and engine.preset_index.from_id(voice_id)):
            return engine
    raise InvalidInput(f"No profile or preset voice is named {voice_id!r}")
