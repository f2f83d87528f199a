"""The desktop app's settings. Only the values that were set are stored."""

import json
import sys
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field

from voicebox.library.database import Database

WhisperSize = Literal["tiny", "base", "small", "medium", "large", "turbo"]
LlmSize = Literal["0.6B", "1.7B", "4B"]
Chord = Annotated[list[Annotated[str, Field(max_length=50)]], Field(min_length=1, max_length=6)]
PUSH_KEYS = ("MetaRight", "AltGr") if sys.platform == "darwin" else ("ControlRight", "ShiftRight")

Section = TypeVar("Section", bound=BaseModel)


class Flags(BaseModel):
    """What refining does: drops fillers, drops what was taken back, leaves technical terms."""

    smart_cleanup: bool = True
    self_correction: bool = True
    preserve_technical: bool = True


class CaptureSettings(Flags):
    stt_model: WhisperSize = "turbo"
    language: str = Field("auto", max_length=20)
    auto_refine: bool = True
    llm_model: LlmSize = "0.6B"
    allow_auto_paste: bool = True
    default_playback_voice_id: str | None = Field(None, max_length=100)
    hotkey_enabled: bool = False
    chord_push_to_talk_keys: Chord = [*PUSH_KEYS]
    chord_toggle_to_talk_keys: Chord = [*PUSH_KEYS, "Space"]


class GenerationSettings(BaseModel):
    """The desktop app copies these into its requests. The server does not apply them."""

    max_chunk_chars: int = Field(800, ge=100, le=5000)
    crossfade_ms: int = Field(50, ge=0, le=500)
    normalize_audio: bool = True
    autoplay_on_generate: bool = True


class Preferences:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, section: type[Section]) -> Section:
        rows = self._database.query("SELECT name, value FROM preferences")
        return section.model_validate({name: json.loads(value) for name, value in rows})

    def set(self, values: Mapping[str, Any]) -> None:
        rows = [(name, json.dumps(value)) for name, value in values.items()]
        with self._database.transaction() as connection:
            connection.executemany("REPLACE INTO preferences VALUES (?, ?)", rows)
