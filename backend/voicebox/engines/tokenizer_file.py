"""A vocabulary in one `tokenizer.json`."""

from pathlib import Path

from tokenizers import Tokenizer

from voicebox.engines.model_files import reading
from voicebox.errors import EngineFailed


class TokenizerFile:
    def __init__(self, path: Path) -> None:
        with reading(path):
            self._path, self._tokenizer = path, Tokenizer.from_str(path.read_text("utf-8-sig"))
        # So that a text that spells out a control token stays text.
        self._tokenizer.encode_special_tokens = True

    def has(self, token: str) -> bool:
        return self._tokenizer.token_to_id(token) is not None

    def control(self, name: str) -> int:
        if (token := self._tokenizer.token_to_id(f"<|{name}|>")) is None:
            raise EngineFailed(f"{self._path} lacks the token <|{name}|>")
        return token

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))
