"""Web and mail addresses, in the words that a language has for their marks."""

from collections.abc import Callable, Mapping

import regex

from voicebox.text.rules.rule import rule
from voicebox.text.traced import Match, Rewrite

DOMAINS = "com|org|net|edu|gov|io|ai|dev|app|co|info|uk|de|fr|jp|cn|br|eu|ca|au|tv|ly|gg|xyz"
PATH = r"(?:[^\s<>\"()]*[^\s<>\"().,;:!?'…—。，、])?"
ADDRESS = (
    rf"(?<![\w.+@-])(?:(?i:https?|ftp)://|www\.)(?=\w){PATH}"
    r"|(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++"
    rf"|(?<![\w.+@-])(?:[a-zA-Z\d-]++\.){{1,8}}(?:{DOMAINS}|COM|ORG)\b(?![.-]\w)(?:/{PATH})?"
)
UNSAID = regex.compile(r"(?i)^\w+://|/$")
PIECE = regex.compile(r"[\p{L}\p{M}]+|\d+|.")


def address_rule(marks: Mapping[str, str], read_piece: Callable[[str], str] = str) -> Rewrite:
    def read(match: Match) -> str:
        pieces = PIECE.findall(UNSAID.sub("", match[0]))
        return " ".join(read_piece(p) if p[0].isalnum() else marks.get(p, "") for p in pieces)

    return rule(ADDRESS, read)
