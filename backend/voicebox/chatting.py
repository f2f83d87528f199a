"""The values that pass between the server and a language model."""

import secrets
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Chat:
    prompt: str
    system: str | None = None
    examples: list[list[str]] = field(default_factory=list)  # What a user said, and the answer.
    max_tokens: int = 512
    temperature: float = 0  # At 0 the likeliest token is always taken.
    seed: int = field(default_factory=lambda: secrets.randbits(32))


@dataclass(frozen=True)
class Reply:
    text: str
    is_cut: bool  # By `max_tokens`.
