"""The audio formats that the server writes. Each name is also its file extension."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Format:
    media_type: str
    container: str
    codec: str
    bit_rate: int | None = None
    rate: int | None = None  # None keeps the model's.
    options: dict[str, str] = field(default_factory=dict)
    # Samples that the codec adds to the sound, where nothing tells a decoder to skip them.
    delay_in_stream: int = 0
    delay_in_file: int = 0
    codec_options: dict[str, str] = field(default_factory=dict)


# At these bit rates each takes a third of its default's time, and is judged no worse.
QUICK_OPUS, QUICK_AAC = {"compression_level": "5", "vbr": "constrained"}, {"aac_coder": "fast"}
OPUS = Format(
    "audio/ogg",
    "ogg",
    "libopus",
    48_000,
    48_000,
    {"page_duration": "60000"},
    codec_options=QUICK_OPUS,
)
M4A = Format("audio/mp4", "ipod", "aac", 64_000, codec_options=QUICK_AAC)
FORMATS = {
    "wav": Format("audio/wav", "wav", "pcm_s16le"),
    "pcm": Format("audio/pcm", "s16le", "pcm_s16le", rate=24_000),
    "flac": Format("audio/flac", "flac", "flac"),
    "mp3": Format("audio/mpeg", "mp3", "libmp3lame", 96_000, delay_in_stream=1152),
    "aac": Format(
        "audio/aac",
        "adts",
        "aac",
        64_000,
        delay_in_stream=1024,
        delay_in_file=1024,
        codec_options=QUICK_AAC,
    ),
    "opus": OPUS,
    "ogg": OPUS,
    "m4a": M4A,
    "m4b": replace(M4A, options={"brand": "M4B "}),
}
# Files that are kept as they were sent, by extension.
IMPORTED = ("wav", "mp3", "flac", "ogg", "opus", "m4a", "aac", "webm")
MEDIA_TYPES = {name: form.media_type for name, form in FORMATS.items()} | {"webm": "audio/webm"}
AUDIO_TYPES = tuple(dict.fromkeys(MEDIA_TYPES.values()))
