"""Text that remembers, through every rewrite, where each character came from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

Match = regex.Match[str]
# New text; a slice of the old text to keep; or None to leave the match as it is.
Replacement = str | Callable[[Match], str | slice | None]
Rewrite = tuple[regex.Pattern[str], Replacement]


@dataclass(frozen=True, eq=False)
class Traced:
    text: str
    origins: NDArray[np.int32]  # For each character, its start and end in the source.

    @classmethod
    def of(cls, source: str) -> "Traced":
        starts = np.arange(len(source), dtype=np.int32)
        return cls(source, np.stack([starts, starts + 1], axis=1))

    @classmethod
    def join(cls, parts: list["Traced"]) -> "Traced":
        text = "".join(part.text for part in parts)
        return cls(text, np.concatenate([part.origins for part in parts]))

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, part: slice) -> "Traced":
        return Traced(self.text[part], self.origins[part])

    def origin(self, start: int, end: int) -> tuple[int, int]:
        return int(self.origins[start, 0]), int(self.origins[end - 1, 1])

    def index_of(self, source_offset: int) -> int:
        """The first character that came from this offset or a later one."""
        return int(self.origins[:, 0].searchsorted(source_offset))

    def strip(self) -> "Traced":
        return self[len(self) - len(self.text.lstrip()) : len(self.text.rstrip())]

    def sub(self, pattern: regex.Pattern[str], replacement: Replacement) -> "Traced":
        """New text comes from the whole of its match, so patterns look around for context."""
        texts: list[str] = []
        origins: list[NDArray[np.int32]] = []
        done = 0
        for match in pattern.finditer(self.text):
            new = replacement(match) if callable(replacement) else replacement
            if new is None or new == match[0]:
                continue
            start, end = match.span()
            texts.append(self.text[done:start])
            origins.append(self.origins[done:start])
            if isinstance(new, slice):
                texts.append(self.text[new])
                origins.append(self.origins[new])
            elif new:
                texts.append(new)
                origins.append(np.full((len(new), 2), self.origin(start, end), np.int32))
            done = end
        if not texts:
            return self
        return Traced.join([Traced("".join(texts), np.concatenate(origins)), self[done:]])

    def rewrite(self, rewrites: Iterable[Rewrite]) -> "Traced":
        text = self
        for pattern, replacement in rewrites:
            text = text.sub(pattern, replacement)
        return text


def keep(group: int | str) -> Replacement:
    return lambda match: slice(*match.span(group))
