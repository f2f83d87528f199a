"""Piper's voices, as its repository on the hub lists and lays them out."""

import json
import re

from voicebox.models.entries import Preset, PresetIndex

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
