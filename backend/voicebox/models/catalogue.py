"""Every engine and model that the server knows, in the order that clients list them."""

from voicebox.errors import InvalidInput
from voicebox.models.chatterbox import CHATTERBOX, CHATTERBOX_TURBO
from voicebox.models.dummy import DUMMY
from voicebox.models.entries import Engine, Model
from voicebox.models.kokoro import KOKORO
from voicebox.models.llms import LLMS
from voicebox.models.luxtts import LUXTTS
from voicebox.models.piper import PIPER
from voicebox.models.qwen import QWEN, QWEN_CUSTOM_VOICE
from voicebox.models.tada import TADA
from voicebox.models.whisper import WHISPERS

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
