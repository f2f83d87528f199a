"""Everything that decides a piece of speech: its plan, its voice and the words to say."""

from asyncio import to_thread
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from voicebox.errors import EngineFailed, InvalidInput, NothingToSpeak
from voicebox.library.library import Library
from voicebox.library.profiles import Profile, ProfileDraft
from voicebox.library.pronunciations import Pronunciation
from voicebox.models.catalogue import find_engine
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Engine, Model
from voicebox.speech.plan import Plan, SpeechRequest, Wording, make_plan
from voicebox.speech.recordings import check_length, check_transcripts
from voicebox.speech.voices import recordings_of, voice_of
from voicebox.text.chunks import Chunk, Sizing, chunks
from voicebox.text.passages import Reading, passages
from voicebox.text.scripts import is_foreign
from voicebox.text.tags import check_pauses
from voicebox.utterance import Recording, Voice

OPENING_CHUNKS = 4


@dataclass(frozen=True)
class Script:
    plan: Plan
    voice: Voice
    dictionary: Sequence[Pronunciation]

    @property
    def engine(self) -> Engine:
        return find_engine(self.plan.engine)

    @property
    def model(self) -> Model:
        return self.plan.model

    @property
    def files(self) -> tuple[str, ...]:
        """The voice's first: if the hub lacks it, the weights need not be fetched."""
        return self.voice.files + self.model.files

    def chunks(self, live: bool) -> Iterator[Chunk]:
        return chunks_of(self.plan, self.plan.language, self.engine, self.dictionary, live)


def chunks_of(
    wording: Wording,
    language: str,
    engine: Engine,
    dictionary: Sequence[Pronunciation],
    live: bool = False,
) -> Iterator[Chunk]:
    reading = Reading(language, wording.normalize_text, engine.sound_tags, dictionary)
    limit = min(wording.max_chunk_chars, engine.max_chunk_chars)
    is_awaited = live and not engine.streams
    sizing = Sizing(limit, language, engine.sentence_at_a_time, is_awaited, engine.min_chunk_chars)
    return chunks(passages(wording.text, reading), sizing)


async def checked_plan(
    downloads: Downloads, library: Library | None, request: SpeechRequest, profile: ProfileDraft
) -> Plan:
    """Refuses, before anything is queued or loaded, a text or voice that cannot be spoken."""
    plan = await make_plan(downloads, request, profile)
    await to_thread(_check_text, library, plan)
    if (engine := find_engine(plan.engine)).min_reference_seconds:
        with suppress(EngineFailed):  # A missing file is for the job to report.
            await to_thread(_recordings, library, profile, engine)
    return plan


async def script_for(
    downloads: Downloads, library: Library | None, plan: Plan, profile: ProfileDraft
) -> Script:
    engine = find_engine(plan.engine)
    recordings = await to_thread(_recordings, library, profile, engine)
    voice = await voice_of(downloads, profile, engine, recordings)
    if engine.reads_transcripts:
        await to_thread(check_transcripts, voice.recordings)
    return Script(plan, voice, await to_thread(_dictionary, library, plan))


def _recordings(
    library: Library | None, profile: ProfileDraft, engine: Engine
) -> tuple[Recording, ...]:
    if not (library and isinstance(profile, Profile)):
        return ()
    recordings = recordings_of(library, profile.id)
    check_length(engine, profile.name, recordings)
    return recordings


def _dictionary(library: Library | None, plan: Plan) -> list[Pronunciation]:
    return library.pronunciations.for_language(plan.language) if library else []


def _check_text(library: Library | None, plan: Plan) -> None:
    check_pauses(plan.text)
    engine = find_engine(plan.engine)
    spoken = chunks_of(plan, plan.language, engine, _dictionary(library, plan))
    if not (first := [chunk.spoken for chunk in islice(spoken, OPENING_CHUNKS)]):
        raise NothingToSpeak("The text has nothing to speak: it holds only marks, tags or emoji")
    # As the dictionary left it, but without the words for numbers, which say nothing of its script.
    opening = "".join(
        letter
        for words in first
        for letter, (origin, _) in zip(words.text, words.origins, strict=True)
        if plan.text[origin].isalpha()
    )

    def is_unreadable(*languages: str) -> bool:
        return all(is_foreign(text, each) for text in (opening, plan.text) for each in languages)

    readable = (plan.language,) if engine.monolingual_presets else engine.languages
    if is_unreadable(*readable):
        raise InvalidInput(
            f"This voice speaks {', '.join(readable)}, and the text is in another script; "
            "choose a voice of its language"
        )
    if engine.reads_one_language and is_unreadable(plan.language):
        raise InvalidInput(
            f"The language is {plan.language}, and the text is in another script; give its language"
        )
