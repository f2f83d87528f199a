"""A profile as a request or an archive gives it."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from voicebox.library.database import MAX_NAME_CHARS
from voicebox.models.entries import Language


class ProfileIn(BaseModel):
    name: str = Field(min_length=1, max_length=MAX_NAME_CHARS)
    description: str | None = Field(None, max_length=500)
    language: Language | None = None
    voice_type: Literal["cloned", "preset", "designed"] | None = None
    preset_engine: str | None = Field(None, max_length=50)
    preset_voice_id: str | None = Field(None, max_length=100)
    design_prompt: str | None = Field(None, max_length=2000)
    default_engine: str | None = Field(None, max_length=50)
    personality: str | None = Field(None, max_length=2000)

    def drafted(self) -> dict[str, Any]:
        """For a `ProfileDraft`, which `settle_profile` then completes."""
        defaults = {"language": self.language or "", "voice_type": self.voice_type or "cloned"}
        return self.model_dump() | defaults
