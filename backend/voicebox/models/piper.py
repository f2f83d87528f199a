"""Piper's voices, as its repository on the hub lists and lays them out."""

import json
import re

from voicebox.models.entries import Engine, Model, Preset, PresetIndex

VOICE_ID = re.compile(r"(?P<locale>(?P<language>[a-z]+)_[A-Z]+)-(?P<name>\w+)-(?P<quality>\w+)")


def piper_preset(voice_id: str) -> Preset | None:
    if not (parts := VOICE_ID.fullmatch(voice_id)):
        return None
    model = "{language}/{locale}/{name}/{quality}/".format_map(parts) + f"{voice_id}.onnx"
    name = f"{parts['name'].replace('_', ' ').title()} ({parts['locale']}, {parts['quality']})"
    return Preset(voice_id, name, None, parts["language"], (f"{model}.json", model))


def _parse_index(content: bytes) -> tuple[Preset, ...]:
    return tuple(filter(None, map(piper_preset, json.loads(content))))


PIPER_INDEX = PresetIndex("voices.json", _parse_index, piper_preset)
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
