"""The kinds of entry in the catalogue."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict

from voicebox.errors import InvalidInput

Language = Literal[
    "zh", "en", "ja", "ko", "de", "fr", "ru", "pt", "es", "it", "he", "ar",
    "da", "el", "fi", "hi", "ms", "nl", "no", "pl", "sv", "sw", "tr",
]  # fmt: skip
LANGUAGES: tuple[str, ...] = get_args(Language)


class Options(BaseModel):
    """An engine's own settings. This base has none."""

    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True)
class Preset:
    voice_id: str
    name: str
    gender: str | None
    language: str
    files: tuple[str, ...] = ()
    blend: tuple[float, ...] = ()


@dataclass(frozen=True)
class Origin:
    """Another repository, whose files a model keeps in a folder of its own."""

    folder: str
    repo: str
    revision: str


@dataclass(frozen=True)
class Model:
    """Every voice needs `files`. Downloading the model also brings `voice_files`."""

    name: str
    display_name: str
    repo: str | None = None
    revision: str = ""
    files: tuple[str, ...] = ()
    voice_files: tuple[str, ...] = ()
    likely_files: tuple[str, ...] = ()  # Brought only when a download is asked for.
    origins: tuple[Origin, ...] = ()
    size: str | None = None
    languages: tuple[str, ...] = ()  # If they are not its engine's.
    notice: str | None = None  # What its licence wants shown.
    memory_mb: int = 0  # Its worker's, on a long text.
    follows_instructions: bool = False
    only_designs: bool = False  # It speaks for designed profiles, in place of the engine's others.

    def address(self, file: str) -> str:
        """On the hub."""
        folder, _, rest = file.partition("/")
        for origin in self.origins:
            if origin.folder == folder:
                return f"{origin.repo}/resolve/{origin.revision}/{quote(rest)}"
        return f"{self.repo}/resolve/{self.revision}/{quote(file)}"


@dataclass(frozen=True)
class PresetIndex:
    """Presets that a file in the model's repository lists."""

    file: str
    parse: Callable[[bytes], tuple[Preset, ...]]
    # The preset that an id would stand for, so that a voice on disk works without the index.
    from_id: Callable[[str], Preset | None]


@dataclass(frozen=True)
class Engine:
    """`module` runs in the worker."""

    name: str
    module: str
    models: tuple[Model, ...]
    languages: tuple[str, ...] = LANGUAGES
    presets: tuple[Preset, ...] = ()
    preset_index: PresetIndex | None = None
    default_preset: str | None = None
    monolingual_presets: bool = False
    blends_presets: bool = False
    clones: bool = False
    designs: bool = False
    reads_transcripts: bool = False
    # From the language of a profile's samples, which it may refuse, to the files that they need.
    files_to_hear: Callable[[str], tuple[str, ...]] = lambda language: ()
    min_reference_seconds: float = 0  # A profile's samples must be longer, in all.
    # It reads a text by the rules of the request's language, whatever the voice.
    reads_one_language: bool = False
    uses_gpu: bool = False
    # It clones without a fit, and then speaks at least as fast as a listener hears, on two cores.
    keeps_up_on_processor: bool = False
    # Its module is also a `Fitter`: the first use of a cloned voice is long.
    fits_voices: bool = False
    # A listener can hear the first parts of a take while the rest is made.
    streams: bool = False
    sound_tags: tuple[str, ...] = ()
    max_chunk_chars: int = 300
    # For an engine that babbles on a fragment. Its chunks are whole sentences wherever those fit.
    min_chunk_chars: int = 0
    # For an engine that gains nothing from longer chunks and cannot time words. With
    # `min_chunk_chars`, it holds for streams only.
    sentence_at_a_time: bool = False
    # The slowest and fastest that it speaks well by itself. Beyond them its audio is stretched.
    own_speeds: tuple[float, float] = (1, 1)
    options: type[Options] = Options
    hidden: bool = False

    def model(self, size: str | None, designed: bool = False, language: str = "en") -> Model:
        """By default the first that speaks the language. An engine with one ignores the size."""
        if len(self.models) == 1:
            return self.models[0]
        suited = [model for model in self.models if model.only_designs == designed]
        if sized := [model for model in suited if size in (None, model.size)]:
            return max(sized, key=lambda model: language in (model.languages or self.languages))
        sizes = " and ".join(str(model.size) for model in suited)
        verb = "designs voices" if designed else "comes"
        raise InvalidInput(f"{self.name} {verb} in {sizes}, not {size}")
