"""What the talker reads before it speaks: at each position a text token plus a codec token."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tokenizers import Regex, normalizers, pre_tokenizers
from torch import Tensor

from voicebox.engines.bpe import read_bpe
from voicebox.engines.qwen.config import ModelConfig
from voicebox.errors import EngineFailed

T = TypeVar("T")

# The splitter that Qwen2's vocabulary was trained with.
PIECES = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
LANGUAGE_NAMES = {
    "zh": "chinese", "en": "english", "ja": "japanese", "ko": "korean", "de": "german",
    "fr": "french", "ru": "russian", "pt": "portuguese", "es": "spanish", "it": "italian",
}  # fmt: skip


@dataclass(frozen=True)
class Likeness:
    """A voice to clone: the talker goes on from where these words and their frames end."""

    speaker: Tensor
    transcript: str
    frames: Tensor


@dataclass(frozen=True)
class Prompt:
    """`codec` lies under `text` from `lead` on. Text past its end is fed a token to each frame."""

    text: list[int]  # The last token is repeated for as long as the speech goes on.
    lead: int
    codec: list[list[int] | Tensor]  # Tokens, frames of codes, or a ready embedding.


class Prompter:
    def __init__(self, folder: Path, config: ModelConfig) -> None:
        self._config = config
        self._tokenizer = read_bpe(folder)
        self._tokenizer.normalizer = normalizers.NFC()
        self._tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(Regex(PIECES), "isolated"),
                pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
            ]
        )

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def prompt(
        self, text: str, language: str, voice: str | Likeness | None, instruction: str
    ) -> Prompt:
        """The voice is a preset, a likeness, or None for one that the instruction describes."""
        config, talker = self._config, self._config.talker_config
        lead = [config.im_start_token_id, *self.tokens("assistant\n")]
        if instruction:
            request = self.tokens(f"user\n{instruction}")
            ending = [config.im_end_token_id, *self.tokens("\n")]
            lead = [config.im_start_token_id, *request, *ending, *lead]

        thought = self._language_token(language, voice)
        codec: list[list[int] | Tensor] = [
            [talker.codec_think_id, talker.codec_think_bos_id, thought, talker.codec_think_eos_id]
        ]
        if isinstance(voice, Likeness):
            codec.append(voice.speaker[None])
        elif voice:
            codec.append([_look_up(talker.spk_id, voice.lower(), "speaker")])
        opening = [config.tts_pad_token_id] * sum(map(len, codec)) + [config.tts_bos_token_id]
        codec.append([talker.codec_pad_id])

        words = [*self.tokens(text), config.tts_eos_token_id]
        if isinstance(voice, Likeness):
            words = self.tokens(voice.transcript) + words
            codec += [[talker.codec_bos_id], voice.frames]
        else:
            codec += [[talker.codec_pad_id] * len(words), [talker.codec_bos_id]]
        filling = max(0, sum(map(len, codec)) - len(opening + words)) + 1
        return Prompt(
            lead + opening + words + [config.tts_pad_token_id] * filling, len(lead), codec
        )

    def _language_token(self, language: str, voice: str | Likeness | None) -> int:
        talker, name = self._config.talker_config, _look_up(LANGUAGE_NAMES, language, "language")
        if language == "zh" and isinstance(voice, str):
            name = talker.spk_is_dialect.get(voice.lower()) or name
        return _look_up(talker.codec_language_id, name, "language")


def _look_up(table: dict[str, T], name: str, kind: str) -> T:
    if name not in table:
        raise EngineFailed(f"This model has no {kind} {name!r}")
    return table[name]
