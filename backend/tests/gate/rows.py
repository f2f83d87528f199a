"""What the gate speaks, and with which models."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gate import SetupError

TEXT = "The quick brown fox jumps over the lazy dog."
SEED = 42


@dataclass(frozen=True)
class Row:
    """It clones unless it has a `preset` or a `design`. Without a `model`, it has no weights."""

    engine: str
    model: str | None
    size: str | None = None
    preset: str | None = None
    design: str | None = None
    options: dict = field(default_factory=dict)
    language: str = "en"
    text: str = TEXT
    name: str | None = None  # `--only` takes it in place of the engine's and the model's.

    @property
    def clones(self) -> bool:
        return not (self.preset or self.design)

    @property
    def label(self) -> str:
        language = self.language if self.language != "en" else None
        parts = self.name or self.engine, self.design and "design", self.size, language
        return " ".join(filter(None, parts))

    @property
    def names(self) -> set[str]:
        return {self.engine, self.model, self.name} - {None}


ROWS = (
    Row("qwen", "qwen-tts-1.7B", "1.7B"),
    Row("qwen", "qwen-tts-0.6B", "0.6B"),
    Row("qwen", "qwen-tts-design-1.7B", "1.7B", design="A calm, low voice."),
    Row("qwen_custom_voice", "qwen-custom-voice-1.7B", "1.7B", preset="Ryan"),
    Row("qwen_custom_voice", "qwen-custom-voice-0.6B", "0.6B", preset="Ryan"),
    Row("luxtts", "luxtts"),
    Row("chatterbox", "chatterbox-tts"),
    Row("chatterbox_turbo", "chatterbox-turbo"),
    Row("tada", "tada-1b", "1B"),
    Row("tada", "tada-3b-ml", "3B"),
    Row("kokoro", "kokoro", preset="af_heart"),
    Row("kokoro", "kokoro", name="kokoro_clone"),
    Row("piper", "piper", preset="en_US-ljspeech-medium"),
    Row("dummy", None),
)
# Each language needs files of its own in the executable, and so do its numbers.
LANGUAGE_ROWS = tuple(
    Row("kokoro", "kokoro", preset=preset, language=language, text=text)
    for language, preset, text in (
        ("es", "ef_dora", "El tren sale dentro de 25 minutos."),
        ("fr", "ff_siwis", "Le train part dans 25 minutes."),
        ("hi", "hf_alpha", "हम सब 25 साल से इस देश में एक साथ काम कर रहे हैं।"),
        ("it", "if_sara", "Il treno parte tra 25 minuti."),
        ("ja", "jf_alpha", "電車は25分後に出ます。何をしますか。"),
        ("pt", "pf_dora", "O trem sai em 25 minutos."),
        # In characters that both scripts share, as Whisper writes either.
        ("zh", "zf_xiaoxiao", "我明天去北京，住25天。"),
    )
)


def select(rows: Sequence[Row], only: set[str], skip: set[str]) -> list[Row]:
    """A name is an engine's or a model's. A mistyped one must not leave a gate that passes."""
    known = {name for row in rows for name in row.names}
    if unknown := (only | skip) - known:
        engines = ", ".join(dict.fromkeys(row.name or row.engine for row in rows))
        raise SetupError(f"No row is named {', '.join(sorted(unknown))}; choose from {engines}")
    chosen = [
        row
        for row in rows
        if (not only or ({row.name} if row.name else row.names) & only) and not row.names & skip
    ]
    if not chosen:
        raise SetupError("--only and --skip leave no row to run")
    return chosen
