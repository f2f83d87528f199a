"""Qwen3-TTS in the catalogue: five models behind two engines."""

from dataclasses import replace

from voicebox.models.entries import Engine, Model, Preset

FILES = (
    "config.json", "generation_config.json", "vocab.json", "merges.txt",
    # Only the makers' package reads these three, in `parity qwen --real`.
    "tokenizer_config.json", "preprocessor_config.json",
    "speech_tokenizer/preprocessor_config.json",
    "speech_tokenizer/config.json", "speech_tokenizer/model.safetensors", "model.safetensors",
)  # fmt: skip
REVISIONS = {
    "0.6B-Base": "5d83992436eae1d760afd27aff78a71d676296fc",
    "0.6B-CustomVoice": "85e237c12c027371202489a0ec509ded67b5e4b5",
    "1.7B-Base": "fd4b254389122332181a7c3db7f27e918eec64e3",
    "1.7B-CustomVoice": "0c0e3051f131929182e2c023b9537f8b1c68adfe",
    "1.7B-VoiceDesign": "5ecdb67327fd37bb2e042aab12ff7391903235d3",
}
MEMORY_MB = {"0.6B": 3200, "1.7B": 5300}


def _model(name: str, display_name: str, size: str, variant: str) -> Model:
    return Model(
        name=f"{name}-{size}",
        display_name=f"{display_name} {size}",
        repo=f"Qwen/Qwen3-TTS-12Hz-{size}-{variant}",
        revision=REVISIONS[f"{size}-{variant}"],
        files=FILES,
        size=size,
        memory_mb=MEMORY_MB[size],
        follows_instructions=size == "1.7B" and variant != "Base",
        only_designs=variant == "VoiceDesign",
    )


QWEN = Engine(
    name="qwen",
    module="voicebox.engines.qwen.engine",
    models=(
        _model("qwen-tts", "Qwen TTS", "1.7B", "Base"),
        _model("qwen-tts", "Qwen TTS", "0.6B", "Base"),
        # The desktop app lists only names that start as those it knows do.
        _model("qwen-tts-design", "Qwen VoiceDesign", "1.7B", "VoiceDesign"),
    ),
    languages=("zh", "en", "ja", "ko", "de", "fr", "ru", "pt", "es", "it"),
    clones=True,
    designs=True,
    reads_transcripts=True,
    uses_gpu=True,
    streams=True,
)
QWEN_CUSTOM_VOICE = replace(
    QWEN,
    name="qwen_custom_voice",
    models=tuple(
        _model("qwen-custom-voice", "Qwen CustomVoice", size, "CustomVoice")
        for size in ("1.7B", "0.6B")
    ),
    presets=(
        Preset("Vivian", "Vivian", "female", "zh"),
        Preset("Serena", "Serena", "female", "zh"),
        Preset("Uncle_Fu", "Uncle Fu", "male", "zh"),
        Preset("Dylan", "Dylan", "male", "zh"),
        Preset("Eric", "Eric", "male", "zh"),
        Preset("Ryan", "Ryan", "male", "en"),
        Preset("Aiden", "Aiden", "male", "en"),
        Preset("Ono_Anna", "Ono Anna", "female", "ja"),
        Preset("Sohee", "Sohee", "female", "ko"),
    ),
    default_preset="Ryan",
    clones=False,
    designs=False,
)
