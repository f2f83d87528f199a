"""Addresses, file names and the marks that stand for words."""

import regex

from voicebox.text.rules.addresses import address_rule
from voicebox.text.rules.english.words import cardinal, digits
from voicebox.text.rules.rule import any_of, rule, table

ADDRESS_MARKS = table(
    ". dot, / slash, @ at, - dash, _ underscore, : colon, ? question mark, = equals, & and, # hash,"
    "+ plus, % percent, ~ tilde"
)
SPELLED_PIECES = frozenset("www io ai uk de fr jp cn br eu ca au tv api id us".split())
VOWELLESS = regex.compile(r"(?i)[b-df-hj-np-tv-xz]{2,5}")
SYMBOLS = table(
    """& and, + plus, = equals, == equals, === equals, != is not equal to, ≠ is not equal to,
    ≈ is approximately, ≤ is at most, ≥ is at least, <= is at most, >= is at least, @ at,
    % percent, ± plus or minus, +/- plus or minus, × times, ÷ divided by, → to, -> to, => to,
    ⇒ so, ° degrees, § section, ¶ paragraph, © copyright, ∞ infinity, √ the square root of, π pi,
    && and, || or, $ dollar, € euro, £ pound, * times"""
)


def _address_piece(piece: str) -> str:
    if piece.isdecimal():
        return cardinal(piece) if len(piece) <= 2 and piece[0] != "0" else digits(piece)
    is_spelled = piece.lower() in SPELLED_PIECES or VOWELLESS.fullmatch(piece)
    return " ".join(piece.upper()) if is_spelled else piece


ADDRESSES = (
    address_rule(ADDRESS_MARKS, _address_piece),
    rule(r"(?<=\b[CF])#", "sharp"),
    rule(r"(?<!\w)#(?=\p{L})", "hashtag"),
    rule(r"(?<![\w.])\.(?=NET\b|[a-z]{2,9}\b)(?<![^\s(\"']\.)", "dot"),
)
MARKS = (
    # In "notes.txt" but not in "It ended.Then".
    rule(
        r"(?<=\w)\.([a-z]{1,4}|[a-z]++(?=[(.]\w?))\b",
        lambda match: f"dot {_address_piece(match[1])}",
    ),
    (regex.compile(r"(?<=\p{Ll}{2})([.!?])(?=\p{Lu}\p{Ll})"), lambda match: f"{match[1]} "),
    rule(r"(?<=\w ?)<(?= ?[\d$]| \w)|(?<!\S)<(?=[\d$])|(?<=\b\w)<(?=\w\b)", "less than"),
    rule(r"(?<=\w )>(?= ?[\d$]| \w)|(?<=\d|\s|^)>(?=[\d$])", "greater than"),
    rule(r"[~≈](?= ?[\d$£€])(?<!\w ≈)", "about"),
    (regex.compile(r"(?<=\band)/(?=or\b)|(?<=\w)\(\)"), " "),
)
REMAINING_MARKS = (
    rule(any_of(SYMBOLS), lambda match: SYMBOLS[match[0]]),
    rule(r"/(?=\w)", "slash"),
    rule(r"\\(?=\w)", "backslash"),
    (regex.compile(r" ?[|•·] ?"), ", "),
    (regex.compile(r" [-–] |–"), "—"),
    (regex.compile(r"[_/\\#^{}<>~\p{So}\p{Sm}\p{Sk}]++"), " "),
)
