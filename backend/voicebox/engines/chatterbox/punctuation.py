"""Brings a text's punctuation to what a model was trained on."""

from dataclasses import dataclass

PLAIN_MARKS = str.maketrans("—–“”‘’:", "--\"\"'',")


@dataclass(frozen=True)
class Punctuation:
    commas: tuple[str, ...]  # What is read as one.
    endings: str  # A text that has none of these gets a full stop.

    def __call__(self, text: str) -> str:
        text = " ".join(text.split())
        for mark in self.commas:
            text = text.replace(mark, ", ")
        text = text.translate(PLAIN_MARKS).replace(" ,", ",").rstrip()
        text = text[:1].upper() + text[1:]
        return text if text.endswith(tuple(self.endings)) else f"{text}."
