"""Text as TADA was trained on it: sentence case, and few marks."""

from pathlib import Path

import regex

from voicebox.engines.tokenizer_file import TokenizerFile

PLAIN_MARKS = str.maketrans("‘’‚‛–—―‐‑", "''''-----", '"“”„‟«»‹›()')
REWRITES = (
    (r"…", "..."),
    (r"; ", ". "),
    (r"(?<!\d):|:(?!\d)", ","),
    (r"-+", ", "),
    (r"(?<!\w)'|'(?!\w)", ""),
    (r"\s+", " "),
    (r" (?=[.,?!])|,(?= ?,)", ""),
)
# The makers would put a pause into "twenty-five".
HYPHEN = regex.compile(r"(?<=\w)[-‐‑](?=\w)")
SENTENCE_START = regex.compile(r"(?<=^|[.!?] ?)\w")


def tidy(text: str) -> str:
    text = HYPHEN.sub(" ", text).translate(PLAIN_MARKS)
    for pattern, replacement in REWRITES:
        text = regex.sub(pattern, replacement, text)
    return SENTENCE_START.sub(lambda letter: letter[0].upper(), text.strip().lower())


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self._file = TokenizerFile(path)
        control = self._file.control

        def header(role: str) -> list[int]:
            return [control("start_header_id"), *self._file.encode(role), control("end_header_id")]

        self.start, self.end = control("begin_of_text"), control("eot_id")
        self.pad = control("finetune_right_pad_id")
        self.headers = [*header("system"), self.end, *header("assistant")]

    def __call__(self, text: str) -> list[int]:
        return self._file.encode(tidy(text))
