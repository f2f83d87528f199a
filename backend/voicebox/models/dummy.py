"""The dummy engine in the catalogue. Clients do not list it."""

from typing import Literal

from pydantic import Field

from voicebox.models.entries import Engine, Model, Options, Preset

DummyFault = Literal[
    "raise", "out_of_memory", "crash", "hang", "spin", "silence", "runaway", "runaway_on_even_seeds"
]


class DummyOptions(Options):
    word_seconds: float = Field(0.3, ge=0.01, le=5)
    delay_seconds: float = Field(0, ge=0, le=60)
    fault: DummyFault | None = None
    fault_chunk: int = Field(0, ge=0)


DUMMY = Engine(
    name="dummy",
    module="voicebox.engines.dummy",
    models=(Model("dummy", "Dummy", memory_mb=50, follows_instructions=True),),
    presets=(Preset("one", "One", "female", "en"), Preset("two", "Two", "male", "en")),
    default_preset="one",
    clones=True,
    designs=True,
    sound_tags=("cough",),
    max_chunk_chars=5000,
    own_speeds=(0.5, 2),
    options=DummyOptions,
    hidden=True,
)
