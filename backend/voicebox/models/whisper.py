"""Whisper in the catalogue. It listens, so it is no engine."""

import re

from voicebox.errors import InvalidInput
from voicebox.models.entries import Model

MODULE = "voicebox.engines.whisper.engine"
FILES = (
    "config.json", "generation_config.json", "preprocessor_config.json", "tokenizer.json",
    "model.safetensors",
)  # fmt: skip
# These, and their dated versions, mean the usual size.
OPENAI_LISTENERS = ("whisper-1", "gpt-4o-transcribe", "gpt-4o-mini-transcribe")
HEARD_LANGUAGES = """
    af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi
    hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn
    no oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi
    yi yo zh
""".split()

WHISPERS = {
    size: Model(
        name=f"whisper-{size}",
        display_name=f"Whisper {size.capitalize()}",
        repo=f"openai/whisper-{published}",
        revision=revision,
        files=FILES,
        size=size,
        memory_mb=memory_mb,
    )
    for size, published, revision, memory_mb in (
        ("tiny", "tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 400),
        ("base", "base", "e37978b90ca9030d5170a5c07aadb050351a65bb", 500),
        ("small", "small", "973afd24965f72e36ca33b3055d56a652f456b4d", 900),
        ("medium", "medium", "abdf7c39ab9d0397620ccaea8974cc764cd0953e", 2000),
        ("large", "large-v3", "06f233fe06e710322aca913c1bc4249a0d71fce1", 3500),
        ("turbo", "large-v3-turbo", "41f01f3fe87f28c78e2fbf8b568835947dd65ed9", 2000),
    )
}
DEFAULT_WHISPER = WHISPERS["base"]


def find_whisper(name: str) -> Model | None:
    """By its size, its name or its repository's."""
    for size, model in WHISPERS.items():
        if name in (size, model.name, model.repo):
            return model
    return None


def named_whisper(name: str) -> Model:
    if model := find_whisper(name):
        return model
    raise InvalidInput(f"Unknown model {name!r}; the sizes are {', '.join(WHISPERS)}")


def whisper_language(tag: str) -> str | None:
    """From a code such as `en` or `pt-BR`. None leaves it to the model."""
    code = re.split("[-_]", tag.lower())[0]
    if tag.lower() in ("", "auto"):
        return None
    if code not in HEARD_LANGUAGES:
        raise InvalidInput(f"Whisper knows no language {tag!r}; give a code such as en, or none")
    return code
