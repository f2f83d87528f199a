"""Finds a voice by the one name that the command line and OpenAI's clients give."""

from asyncio import to_thread
from dataclasses import replace

from voicebox.errors import InvalidInput
from voicebox.library.library import Library
from voicebox.library.profiles import Profile, ProfileDraft
from voicebox.models.catalogue import DEFAULT_ENGINE, ENGINES
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Engine
from voicebox.models.kokoro import OPENAI_VOICES
from voicebox.models.presets import is_blend
from voicebox.speech.plan import SpeechRequest
from voicebox.speech.voices import DEFAULT_LANGUAGE, preset_profile
from voicebox.text.scripts import language_by_script


async def named_voice(
    downloads: Downloads,
    library: Library | None,
    name: str | None,
    engine: Engine | None,
    request: SpeechRequest,
) -> ProfileDraft:
    """A profile, else a preset or blend, else one of OpenAI's voices. No name is the default."""
    if name and library and (profile := await to_thread(saved_profile, library, name)):
        return profile
    language = request.language or language_by_script(request.text)
    if name and name.lower() not in OPENAI_VOICES:
        return await _preset(downloads, engine or _engine_with_preset(name), name, language)
    engine = engine or DEFAULT_ENGINE
    wanted = OPENAI_VOICES[name.lower()] if name and engine is DEFAULT_ENGINE else None
    if (voice_id := wanted or engine.default_preset) is None:
        raise InvalidInput(f"{engine.name} has no voice of its own; name a profile")
    return await _preset(downloads, engine, _counterpart(engine, voice_id, language), language)


async def _preset(
    downloads: Downloads, engine: Engine, voice_id: str, language: str | None
) -> ProfileDraft:
    """One that speaks many languages takes the text's, as far as its script tells."""
    profile = await preset_profile(downloads, engine, voice_id)
    if engine.monolingual_presets:
        return profile
    return replace(profile, language=language or DEFAULT_LANGUAGE)


def saved_profile(library: Library, name: str) -> Profile | None:
    profiles = library.profiles.all()
    exact = [profile for profile in profiles if name in (profile.id, profile.name)]
    alike = [profile for profile in profiles if profile.name.casefold() == name.casefold()]
    return exact[0] if exact else alike[0] if len(alike) == 1 else None


def _engine_with_preset(voice_id: str) -> Engine:
    for engine in ENGINES:
        listed = not engine.hidden and any(p.voice_id == voice_id for p in engine.presets)
        indexed = engine.preset_index and engine.preset_index.from_id(voice_id)
        if listed or indexed or is_blend(engine, voice_id):
            return engine
    raise InvalidInput(f"No profile or preset voice is named {voice_id!r}")


def _counterpart(engine: Engine, voice_id: str, language: str | None) -> str:
    """Neither a default nor an OpenAI voice implies a language, so each has one for any."""
    own = next((preset for preset in engine.presets if preset.voice_id == voice_id), None)
    speakers = [preset for preset in engine.presets if preset.language == language]
    if not own or not speakers or own in speakers:
        return voice_id
    return min(speakers, key=lambda preset: preset.gender != own.gender).voice_id
