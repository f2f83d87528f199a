"""Kokoro in the catalogue."""

from voicebox.errors import InvalidInput
from voicebox.models.entries import Engine, Model, Preset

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
