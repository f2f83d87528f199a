"""Everything that decides a piece of speech: its plan, its voice and the words to say."""

from asyncio import to_thread
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from voicebox.library.library import Library
from voicebox.library.profiles import ProfileDraft
from voicebox.library.pronunciations import Pronunciation
from voicebox.models.catalogue import find_engine
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Engine, Model
from voicebox.speech.plan import Plan, Wording
from voicebox.speech.recordings import check_length, check_transcripts
from voicebox.speech.voices import recordings_of, voice_of
from voicebox.text.chunks import Chunk, Sizing, chunks
from voicebox.text.passages import Reading, passages
from voicebox.utterance import Voice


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

    @property
    def engine_speed(self) -> float:
        slowest, fastest = self.engine.own_speeds
        return min(max(self.plan.speed, slowest), fastest)

    @property
    def stretch(self) -> float:
        """The part of the plan's speed that the engine does not apply."""
        return self.plan.speed / self.engine_speed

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


async def script_for(
    downloads: Downloads, library: Library | None, plan: Plan, profile: ProfileDraft
) -> Script:
    engine = find_engine(plan.engine)
    recordings = await to_thread(recordings_of, library, profile)
    await to_thread(check_length, engine, profile.name, recordings)
    voice = await voice_of(downloads, profile, engine, recordings)
    if engine.reads_transcripts:
        await to_thread(check_transcripts, voice.recordings)
    return Script(plan, voice, await to_thread(dictionary_for, library, plan))


def dictionary_for(library: Library | None, plan: Plan) -> list[Pronunciation]:
    return library.pronunciations.for_language(plan.language) if library else []
