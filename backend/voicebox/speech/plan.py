"""Settles every choice for a request: the request's own, then the profile's, then the default."""

from typing import Any

from pydantic import BaseModel, Field, ValidationError

from voicebox.chains import Chain
from voicebox.errors import InvalidInput
from voicebox.library.profiles import ProfileDraft
from voicebox.models.catalogue import MOST_ABLE_ENGINE, find_engine
from voicebox.models.downloads import Downloads
from voicebox.models.entries import Engine, Language, Model
from voicebox.speech.voices import check_engine_suits, check_language

MAX_TEXT_CHARS = 1_000_000
MAX_SEED = 2**63 - 1
MIN_SPEED, MAX_SPEED = 0.25, 4


class Wording(BaseModel):
    """The choices that decide what is said."""

    text: str = Field(max_length=MAX_TEXT_CHARS)
    normalize_text: bool = True
    max_chunk_chars: int = Field(800, ge=100, le=5000)


class Delivery(Wording):
    """The choices that pass from a request to its plan as they are."""

    seed: int | None = Field(None, ge=0, le=MAX_SEED)
    instruct: str | None = Field(None, max_length=4096)
    speed: float = Field(1, ge=MIN_SPEED, le=MAX_SPEED)
    crossfade_ms: int = Field(50, ge=0, le=500)
    normalize: bool = True
    model_size: str | None = None
    options: dict[str, Any] = {}
    effects_chain: Chain | None = None


class SpeechRequest(Delivery):
    language: Language | None = None
    engine: str | None = None


class Plan(Delivery):
    language: str
    engine: str
    designed: bool = False

    @property
    def model(self) -> Model:
        return find_engine(self.engine).model(self.model_size, self.designed)


async def make_plan(downloads: Downloads, request: SpeechRequest, profile: ProfileDraft) -> Plan:
    engine = find_engine(request.engine or profile.default_engine or MOST_ABLE_ENGINE.name)
    check_engine_suits(profile, engine)
    language = request.language or profile.language
    await check_language(downloads, profile, engine, language)
    designed = profile.voice_type == "designed"
    model = engine.model(request.model_size, designed, language)
    if model.languages and language not in model.languages:
        raise InvalidInput(f"{model.name} speaks {', '.join(model.languages)}, not {language}")
    engine.files_to_hear(profile.language)
    chain = request.effects_chain
    settled = {
        "engine": engine.name,
        "model_size": model.size,
        "designed": designed,
        "language": language,
        "options": _checked_options(engine, request.options),
        "effects_chain": (profile.effects_chain or []) if chain is None else chain,
    }
    return Plan.model_validate(request.model_dump() | settled)


def ignored_fields(plan: Plan) -> list[str]:
    return ["instruct"] if plan.instruct and not plan.model.follows_instructions else []


def _checked_options(engine: Engine, options: dict[str, Any]) -> dict[str, Any]:
    try:
        return engine.options.model_validate(options).model_dump()
    except ValidationError as error:
        raise InvalidInput(
            f"Invalid options for {engine.name}: {describe_faults(error)}"
        ) from error


def describe_faults(error: ValidationError) -> str:
    return "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
