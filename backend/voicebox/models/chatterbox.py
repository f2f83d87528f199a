"""The two Chatterbox models in the catalogue."""

from dataclasses import replace

from pydantic import Field

from voicebox.models.entries import Engine, Model, Options


class ChatterboxOptions(Options):
    exaggeration: float = Field(default=0.5, ge=0, le=2)
    guidance: float = Field(default=0.5, ge=0, le=1)


CHATTERBOX = Engine(
    name="chatterbox",
    module="voicebox.engines.chatterbox.multilingual",
    models=(
        Model(
            name="chatterbox-tts",
            display_name="Chatterbox TTS (Multilingual)",
            repo="ResembleAI/chatterbox",
            revision="5bb1f6ee58e50c3b8d408bc82a6d3740c2db6e18",
            files=(
                "grapheme_mtl_merged_expanded_v1.json", "Cangjie5_TC.json", "ve.pt", "s3gen.pt",
                "t3_mtl23ls_v2.safetensors",
            ),
            memory_mb=3500,
        ),
    ),
    clones=True,
    reads_one_language=True,
    uses_gpu=True,
    # About 18 s. Turbo is known to degrade past 25 s.
    max_chunk_chars=250,
    min_chunk_chars=20,
    own_speeds=(0.25, 4),
    options=ChatterboxOptions,
)  # fmt: skip
CHATTERBOX_TURBO = replace(
    CHATTERBOX,
    name="chatterbox_turbo",
    module="voicebox.engines.chatterbox.turbo",
    models=(
        Model(
            name="chatterbox-turbo",
            display_name="Chatterbox Turbo (English, Tags)",
            repo="ResembleAI/chatterbox-turbo",
            revision="749d1c1a46eb10492095d68fbcf55691ccf137cd",
            files=(
                # Only the makers' package reads these two, in `parity chatterbox --real`.
                "tokenizer_config.json", "special_tokens_map.json",
                "vocab.json", "merges.txt", "added_tokens.json", "ve.safetensors",
                "s3gen_meanflow.safetensors", "t3_turbo_v1.safetensors",
            ),
            memory_mb=3200,
        ),
    ),
    languages=("en",),
    min_reference_seconds=5,
    sound_tags=(
        "advertisement", "angry", "chuckle", "clear throat", "cough", "crying", "dramatic", "fear",
        "gasp", "groan", "happy", "laugh", "narration", "sarcastic", "shush", "sigh", "sniff",
        "surprised", "whispering",
    ),
    options=Options,
)  # fmt: skip
