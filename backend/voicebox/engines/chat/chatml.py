"""A conversation as tokens, in the ChatML form that Qwen3 was trained on."""

from pathlib import Path

from tokenizers import Tokenizer

from voicebox.chatting import Chat
from voicebox.engines.model_files import reading
from voicebox.errors import EngineFailed

# With this at the start of its turn, a model that can think aloud answers at once.
NO_THOUGHTS = "<think>\n\n</think>\n\n"


class ChatMl:
    def __init__(self, path: Path) -> None:
        with reading(path):
            self._tokenizer = Tokenizer.from_str(path.read_text("utf-8-sig"))
        # So that a text that spells out a control token stays text.
        self._tokenizer.encode_special_tokens = True

        def control(name: str) -> int:
            if (token := self._tokenizer.token_to_id(f"<|{name}|>")) is None:
                raise EngineFailed(f"{path} lacks the token <|{name}|>")
            return token

        self._start, self._end = control("im_start"), control("im_end")
        self.endings = {self._end, control("endoftext")}
        self._opening = NO_THOUGHTS if self._tokenizer.token_to_id("<think>") is not None else ""

    def preamble(self, chat: Chat) -> list[int]:
        """What comes before the prompt, and is often the same from one chat to the next."""
        tokens = self._turn("system", chat.system) if chat.system else []
        for said, answer in chat.examples:
            tokens += self._turn("user", said) + self._turn("assistant", answer)
        return tokens

    def question(self, chat: Chat) -> list[int]:
        cue = self._encode(f"assistant\n{self._opening}")
        return [*self._turn("user", chat.prompt), self._start, *cue]

    def text(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens)).strip()

    def _turn(self, role: str, text: str) -> list[int]:
        return [self._start, *self._encode(f"{role}\n{text}"), self._end, *self._encode("\n")]

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
