"""What makes a profile valid, and the voice that it gives an engine."""

from dataclasses import replace

from voicebox.errors import InvalidInput
from voicebox.library.library import Library
from voicebox.library.profiles import Profile, ProfileDraft
from voicebox.library.samples import Sample
from voicebox.models.catalogue import find_engine
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Engine, Preset
from voicebox.models.presets import find_preset
from voicebox.utterance import Recording, Voice

DEFAULT_LANGUAGE = "en"


def check_engine_suits(profile: ProfileDraft, engine: Engine) -> None:
    if profile.voice_type == "preset" and engine.name != profile.preset_engine:
        raise InvalidInput(
            f"This profile is a {profile.preset_engine} preset and cannot speak with {engine.name}"
        )
    if profile.voice_type == "cloned" and not engine.clones:
        raise InvalidInput(f"{engine.name} cannot clone a voice")
    if profile.voice_type == "designed" and not engine.designs:
        raise InvalidInput(f"{engine.name} cannot design a voice from a description")


async def settle_profile(downloads: Downloads, draft: ProfileDraft) -> ProfileDraft:
    """Checks a profile, and fills in its engine and language where they are empty."""
    kind = draft.voice_type
    if kind != "preset" and (draft.preset_engine or draft.preset_voice_id):
        raise InvalidInput(f"A {kind} profile cannot have preset_engine or preset_voice_id")
    if kind == "cloned" and draft.design_prompt:
        raise InvalidInput("A cloned profile cannot have a design_prompt")
    if kind == "designed" and not (draft.design_prompt or "").strip():
        raise InvalidInput("A designed profile needs a design_prompt")
    preset = await _preset_of(downloads, draft)
    engine = draft.default_engine or draft.preset_engine or None
    if engine and kind != "designed":
        check_engine_suits(draft, find_engine(engine))
    language = draft.language or (preset.language if preset else DEFAULT_LANGUAGE)
    return replace(draft, default_engine=engine, language=language)


async def preset_profile(downloads: Downloads, engine: Engine, voice_id: str) -> ProfileDraft:
    """An unsaved profile, for speaking with a preset directly."""
    draft = ProfileDraft(
        name=voice_id,
        language="",
        voice_type="preset",
        preset_engine=engine.name,
        preset_voice_id=voice_id,
    )
    return await settle_profile(downloads, draft)


async def check_language(
    downloads: Downloads, profile: ProfileDraft, engine: Engine, language: str
) -> None:
    """Another language read by one language's rules would be noise returned as success."""
    preset = await _preset_of(downloads, profile)
    spoken = (preset.language,) if preset and engine.monolingual_presets else engine.languages
    if language not in spoken:
        raise InvalidInput(f"This {engine.name} voice speaks {', '.join(spoken)}, not {language}")


def recording_of(library: Library, sample: Sample) -> Recording:
    return Recording(str(library.folder / sample.audio_path), sample.reference_text)


def recordings_of(library: Library | None, profile: ProfileDraft) -> tuple[Recording, ...]:
    if not (library and isinstance(profile, Profile) and profile.sample_count):
        return ()
    return tuple(recording_of(library, sample) for sample in library.samples.of_profile(profile.id))


async def voice_of(
    downloads: Downloads, profile: ProfileDraft, engine: Engine, recordings: tuple[Recording, ...]
) -> Voice:
    if preset := await _preset_of(downloads, profile):
        return Voice(preset=preset.voice_id, files=preset.files, blend=preset.blend)
    if profile.voice_type == "designed":
        return Voice(description=profile.design_prompt)
    if not recordings:
        raise InvalidInput(f"The profile {profile.name!r} has no samples to clone")
    files = engine.files_to_hear(profile.language)
    return Voice(files=files, recordings=recordings, language=profile.language)


async def _preset_of(downloads: Downloads, profile: ProfileDraft) -> Preset | None:
    if profile.voice_type != "preset":
        return None
    if not (profile.preset_engine and profile.preset_voice_id):
        raise InvalidInput("A preset profile needs preset_engine and preset_voice_id")
    return await find_preset(downloads, find_engine(profile.preset_engine), profile.preset_voice_id)
