"""A conversation as tokens, in the ChatML form that Qwen3 was trained on."""

from pathlib import Path

from voicebox.chatting import Chat
from voicebox.engines.tokenizer_file import TokenizerFile

# With this at the start of its turn, a model that can think aloud answers at once.
NO_THOUGHTS = "<think>\n\n</think>\n\n"


class ChatMl:
    def __init__(self, path: Path) -> None:
        self._file = TokenizerFile(path)
        self._start, self._end = self._file.control("im_start"), self._file.control("im_end")
        self.endings = {self._end, self._file.control("endoftext")}
        self._opening = NO_THOUGHTS if self._file.has("<think>") else ""

    def preamble(self, chat: Chat) -> list[int]:
        """What comes before the prompt, and is often the same from one chat to the next."""
        tokens = self._turn("system", chat.system) if chat.system else []
        for said, answer in chat.examples:
            tokens += self._turn("user", said) + self._turn("assistant", answer)
        return tokens

    def question(self, chat: Chat) -> list[int]:
        cue = self._file.encode(f"assistant\n{self._opening}")
        return [*self._turn("user", chat.prompt), self._start, *cue]

    def text(self, tokens: list[int]) -> str:
        return self._file.decode(tokens).strip()

    def _turn(self, role: str, text: str) -> list[int]:
        return [
            self._start,
            *self._file.encode(f"{role}\n{text}"),
            self._end,
            *self._file.encode("\n"),
        ]
