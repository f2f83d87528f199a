"""TADA in the catalogue. No revision of its repositories is known, so they are read at `main`."""

from voicebox.errors import InvalidInput
from voicebox.models.entries import Engine, Model, Origin

ALIGNERS = {
    "en": "aligner",
    "zh": "aligner-ch",
    **{language: f"aligner-{language}" for language in "ar de es fr it ja pl pt".split()},
}
ORIGINS = (
    Origin("codec", "HumeAI/tada-codec", "main"),
    # Meta's own copy is gated.
    Origin("tokenizer", "unsloth/Llama-3.2-1B", "main"),
    # The aligners are published without their configuration.
    Origin("wav2vec2", "facebook/wav2vec2-large", "main"),
)
FILES = (
    "config.json", "wav2vec2/config.json", "tokenizer/tokenizer.json", "codec/encoder/config.json",
    "codec/encoder/model.safetensors", "codec/decoder/model.safetensors",
)  # fmt: skip
NOTICE = (
    "Built with Llama. Llama 3.2 is licensed under the Llama 3.2 Community License, "
    "Copyright © Meta Platforms, Inc. All Rights Reserved."
)


def aligner_for(language: str) -> tuple[str, ...]:
    if language not in ALIGNERS:
        known = ", ".join(ALIGNERS)
        raise InvalidInput(f"tada clones samples in {known}; the profile's language is {language}")
    return (f"codec/{ALIGNERS[language]}/model.safetensors",)


def _model(
    name: str, title: str, size: str, languages: tuple[str, ...], memory_mb: int, *weights: str
) -> Model:
    return Model(
        name=name,
        display_name=f"TADA {size} {title}",
        repo=f"HumeAI/{name}",
        revision="main",
        origins=ORIGINS,
        files=(*FILES, *weights),
        likely_files=aligner_for("en"),
        size=size,
        languages=languages,
        memory_mb=memory_mb,
        notice=NOTICE,
    )


TADA = Engine(
    name="tada",
    module="voicebox.engines.tada.engine",
    models=(
        _model("tada-1b", "(English)", "1B", ("en",), 4800, "model.safetensors"),
        _model(
            "tada-3b-ml", "Multilingual", "3B", tuple(ALIGNERS), 9500,
            "model.safetensors.index.json", "model-00001-of-00002.safetensors",
            "model-00002-of-00002.safetensors",
        ),
    ),
    languages=tuple(ALIGNERS),
    clones=True,
    reads_transcripts=True,
    files_to_hear=aligner_for,
    uses_gpu=True,
    max_chunk_chars=250,
    min_chunk_chars=20,
    sentence_at_a_time=True,
)  # fmt: skip
