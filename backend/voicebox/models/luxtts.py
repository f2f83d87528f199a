"""LuxTTS in the catalogue."""

from voicebox.errors import InvalidInput
from voicebox.models.entries import Engine, Model, Origin


def _only_english(language: str) -> tuple[str, ...]:
    if language != "en":
        raise InvalidInput(f"luxtts clones samples in en; the profile's language is {language}")
    return ()


LUXTTS = Engine(
    name="luxtts",
    module="voicebox.engines.luxtts.engine",
    models=(
        Model(
            name="luxtts",
            display_name="LuxTTS (Fast, CPU-friendly)",
            repo="YatharthS/LuxTTS",
            revision="527f245a276a0eb42ea103a7a512bcfd771eb9b6",
            # It finds the word at which a long sample is cut.
            origins=(
                Origin(
                    "wav2vec2", "facebook/wav2vec2-base-960h",
                    "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
                ),
            ),
            files=(
                "config.json", "tokens.txt", "vocoder/config.yaml", "vocoder/vocos.bin", "model.pt",
                "wav2vec2/config.json", "wav2vec2/vocab.json", "wav2vec2/model.safetensors",
            ),
            memory_mb=1500,
        ),
    ),
    languages=("en",),
    clones=True,
    reads_transcripts=True,
    files_to_hear=_only_english,
    uses_gpu=True,
    keeps_up_on_processor=True,
    max_chunk_chars=200,
    min_chunk_chars=20,
    own_speeds=(0.75, 1.5),
)  # fmt: skip
