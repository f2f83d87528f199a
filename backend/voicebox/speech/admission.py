"""Refuses, before anything is queued or loaded, a text or voice that cannot be spoken."""

from asyncio import to_thread
from contextlib import suppress
from itertools import islice

from voicebox.errors import EngineFailed, InvalidInput, NothingToSpeak
from voicebox.library.library import Library
from voicebox.library.profiles import ProfileDraft
from voicebox.models.catalogue import find_engine
from voicebox.speech.cloners import choose_cloner
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.plan import Plan, SpeechRequest, make_plan
from voicebox.speech.recordings import check_length
from voicebox.speech.script import chunks_of, dictionary_for
from voicebox.speech.voices import recordings_of
from voicebox.text.scripts import is_foreign
from voicebox.text.tags import check_pauses

OPENING_CHUNKS = 4


async def checked_plan(
    pipeline: Pipeline, library: Library | None, request: SpeechRequest, profile: ProfileDraft
) -> Plan:
    recordings = await to_thread(recordings_of, library, profile)
    if profile.voice_type == "cloned" and not (request.engine or profile.default_engine):
        needs = recordings, profile.language, request.language or profile.language
        machine = await pipeline.workers.machine()
        with suppress(EngineFailed):  # A missing file is for the job to report.
            if chosen := await to_thread(
                choose_cloner, pipeline.store, machine, *needs, request.model_size
            ):
                choice = {"engine": chosen[0].name, "model_size": chosen[1].size}
                request = request.model_copy(update=choice)
    plan = await make_plan(pipeline.downloads, request, profile)
    await to_thread(_check_text, library, plan)
    with suppress(EngineFailed):
        await to_thread(check_length, find_engine(plan.engine), profile.name, recordings)
    return plan


def _check_text(library: Library | None, plan: Plan) -> None:
    check_pauses(plan.text)
    engine = find_engine(plan.engine)
    spoken = chunks_of(plan, plan.language, engine, dictionary_for(library, plan))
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
