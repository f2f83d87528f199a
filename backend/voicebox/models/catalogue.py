"""Every engine and model that the server knows, in the order that clients list them."""

from typing import Literal

from pydantic import Field

from voicebox.errors import InvalidInput
from voicebox.models.chatterbox import CHATTERBOX, CHATTERBOX_TURBO
from voicebox.models.entries import Engine, Model, Options, Preset
from voicebox.models.llms import LLMS
from voicebox.models.luxtts import LUXTTS
from voicebox.models.piper_voices import PIPER_INDEX
from voicebox.models.qwen import QWEN, QWEN_CUSTOM_VOICE
from voicebox.models.tada import TADA
from voicebox.models.whisper import WHISPERS

KOKORO_NAMES = {
    "af": "alloy aoede bella heart jessica kore nicole nova river sarah sky",
    "am": "adam echo eric fenrir liam michael onyx puck santa",
    "bf": "alice emma isabella lily",
    "bm": "daniel fable george lewis",
    "ef": "dora",
    "em": "alex santa",
    "ff": "siwis",
    "hf": "alpha beta",
    "hm": "omega psi",
    "if": "sara",
    "im": "nicola",
    "jf": "alpha gongitsune nezumi tebukuro",
    "jm": "kumo",
    "pf": "dora",
    "pm": "alex santa",
    "zf": "xiaobei xiaoni xiaoxiao xiaoyi",
}
KOKORO_LANGUAGES = dict(zip("abefhijpz", "en en es fr hi it ja pt zh".split(), strict=True))
KOKORO_PRESETS = tuple(
    Preset(
        voice_id=f"{prefix}_{name}",
        name=name.capitalize(),
        gender="female" if prefix[1] == "f" else "male",
        language=KOKORO_LANGUAGES[prefix[0]],
        files=(f"voices/{prefix}_{name}.bin",),
    )
    for prefix, names in KOKORO_NAMES.items()
    for name in names.split()
)
# A clone starts from the three high or the three low ones.
KOKORO_STARTS = ("af_heart", "af_kore", "af_sarah", "am_michael", "am_onyx", "am_puck")
KOKORO_SPOKEN = tuple(dict.fromkeys(KOKORO_LANGUAGES.values()))


def _kokoro_starting_voices(language: str) -> tuple[str, ...]:
    if language not in KOKORO_SPOKEN:
        raise InvalidInput(f"kokoro reads samples in {', '.join(KOKORO_SPOKEN)}, not {language}")
    own = [p.voice_id for p in KOKORO_PRESETS if p.language == language != "en"]
    return tuple(f"voices/{name}.bin" for name in (*KOKORO_STARTS, *own))


KOKORO = Engine(
    name="kokoro",
    module="voicebox.engines.kokoro.engine",
    models=(
        Model(
            name="kokoro",
            display_name="Kokoro 82M",
            repo="onnx-community/Kokoro-82M-v1.0-ONNX",
            revision="1939ad2a8e416c0acfeecc08a694d14ef25f2231",
            files=("tokenizer.json", "onnx/model.onnx"),
            voice_files=tuple(preset.files[0] for preset in KOKORO_PRESETS),
            memory_mb=1900,
        ),
    ),
    languages=KOKORO_SPOKEN,
    presets=KOKORO_PRESETS,
    default_preset="af_heart",
    monolingual_presets=True,
    blends_presets=True,
    clones=True,
    fits_voices=True,
    reads_transcripts=True,
    files_to_hear=_kokoro_starting_voices,
    own_speeds=(0.75, 1.25),
)

# Kokoro's namesake where it has one, else a voice of the same kind.
OPENAI_VOICES = {
    "alloy": "af_alloy", "ash": "am_michael", "ballad": "bm_george", "cedar": "am_fenrir",
    "coral": "af_bella", "echo": "am_echo", "fable": "bm_fable", "marin": "af_heart",
    "nova": "af_nova", "onyx": "am_onyx", "sage": "af_sarah", "shimmer": "af_aoede",
    "verse": "am_puck",
}  # fmt: skip

PIPER_DEFAULT = PIPER_INDEX.from_id("en_US-ljspeech-medium")
assert PIPER_DEFAULT is not None
PIPER = Engine(
    name="piper",
    module="voicebox.engines.piper.engine",
    models=(
        Model(
            name="piper",
            display_name="Piper",
            repo="rhasspy/piper-voices",
            revision="787e2bde51f316fdd6727dbe37b765f37c766413",
            voice_files=PIPER_DEFAULT.files,
            memory_mb=700,
        ),
    ),
    preset_index=PIPER_INDEX,
    default_preset=PIPER_DEFAULT.voice_id,
    monolingual_presets=True,
    sentence_at_a_time=True,
)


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


ENGINES = (
    QWEN, QWEN_CUSTOM_VOICE, LUXTTS, CHATTERBOX, CHATTERBOX_TURBO, TADA, KOKORO, PIPER, DUMMY,
)  # fmt: skip
LISTED_ENGINES = tuple(engine for engine in ENGINES if not engine.hidden)
SPEECH_MODELS = tuple(model for engine in LISTED_ENGINES for model in engine.models)
LISTED_MODELS = (*SPEECH_MODELS, *WHISPERS.values(), *LLMS.values())
DEFAULT_ENGINE = KOKORO
FALLBACK_ENGINE = PIPER
# For a designed profile, and to say why no engine can clone one.
MOST_ABLE_ENGINE = QWEN


def find_engine(name: str) -> Engine:
    for engine in ENGINES:
        if engine.name == name:
            return engine
    names = ", ".join(engine.name for engine in LISTED_ENGINES)
    raise InvalidInput(f"Unknown engine {name!r}; the engines are {names}")


def find_model(name: str) -> Model:
    for model in LISTED_MODELS:
        if model.name == name:
            return model
    raise InvalidInput(f"Unknown model: {name}")
