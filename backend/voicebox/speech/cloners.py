"""The engine for a cloned profile when neither it nor the request names one."""

from collections.abc import Sequence

from voicebox.errors import InvalidInput
from voicebox.models.catalogue import LISTED_ENGINES
from voicebox.models.entries import Engine, Model
from voicebox.models.kokoro import KOKORO
from voicebox.models.store import ModelStore
from voicebox.speech.recordings import check_length
from voicebox.utterance import Recording
from voicebox.worker.room import Machine


def choose_cloner(
    store: ModelStore,
    machine: Machine,
    recordings: Sequence[Recording],
    heard: str,
    spoken: str,
    size: str | None,
) -> tuple[Engine, Model] | None:
    """`heard` is the samples' language, and `spoken` the text's. Ties go to the first listed."""
    able = [
        (engine, model)
        for engine in LISTED_ENGINES
        for model in engine.models
        if _can_clone(engine, model, recordings, heard, spoken)
    ]

    def merit(candidate: tuple[Engine, Model]) -> tuple[bool, ...]:
        engine, model = candidate
        is_at_hand = store.is_downloaded(model) and model.memory_mb <= machine.memory_mb
        suits = is_at_hand and (
            (machine.has_gpu and engine.uses_gpu) or engine.keeps_up_on_processor
        )
        return bool(size) and model.size == size, suits, engine is KOKORO, is_at_hand

    return max(able, key=merit, default=None)


def _can_clone(
    engine: Engine, model: Model, recordings: Sequence[Recording], heard: str, spoken: str
) -> bool:
    try:
        engine.files_to_hear(heard)
        check_length(engine, "", recordings)
    except InvalidInput:
        return False
    speaks = spoken in (model.languages or engine.languages)
    return engine.clones and speaks and not model.only_designs
