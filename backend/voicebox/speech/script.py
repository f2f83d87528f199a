"""Everything that decides a piece of speech: its plan, its voice and the words to say."""

from asyncio import to_thread
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from voicebox.errors import InvalidInput, NothingToSpeak
from voicebox.library.library import Library
from voicebox.library.profiles import Profile, ProfileDraft
from voicebox.library.pronunciations import Pronunciation
from voicebox.models.catalogue import find_engine
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Engine, Model
from voicebox.speech.plan import Plan, SpeechRequest, Wording, make_plan
from voicebox.speech.transcripts import check_transcripts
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
    sizing = Sizing(limit, language, engine.sentence_at_a_time, live and not engine.streams)
    return chunks(passages(wording.text, reading), sizing)


async def checked_plan(
    downloads: Downloads, library: Library | None, request: SpeechRequest, profile: ProfileDraft
) -> Plan:
    """Refuses, before anything is queued or loaded, a text that cannot be spoken."""
    plan = await make_plan(downloads, request, profile)
    await to_thread(_check_text, library, plan)
    return plan


async def script_for(
    downloads: Downloads, library: Library | None, plan: Plan, profile: ProfileDraft
) -> Script:
    recordings: tuple[Recording, ...] = ()
    if library and isinstance(profile, Profile):
        recordings = await to_thread(recordings_of, library, profile.id)
    voice = await voice_of(downloads, profile, recordings)
    if find_engine(plan.engine).reads_transcripts:
        await to_thread(check_transcripts, voice.recordings)
    return Script(plan, voice, await to_thread(_dictionary, library, plan))


def _dictionary(library: Library | None, plan: Plan) -> list[Pronunciation]:
    return library.pronunciations.for_language(plan.language) if library else []


def _check_text(library: Library | None, plan: Plan) -> None:
    check_pauses(plan.text)
    engine = find_engine(plan.engine)
    spoken = chunks_of(plan, plan.language, engine, _dictionary(library, plan))
    opening = " ".join(chunk.spoken.text for chunk in islice(spoken, OPENING_CHUNKS))
    if not opening:
        raise NothingToSpeak("The text has nothing to speak: it holds only marks, tags or emoji")
    readable = (plan.language,) if engine.monolingual_presets else engine.languages
    if all(is_foreign(text, language) for text in (opening, plan.text) for language in readable):
        raise InvalidInput(
            f"This voice speaks {', '.join(readable)}, and the text is in another script; "
            "choose a voice of its language"
        )
