"""Numbers that are neither dates nor amounts."""

import unicodedata

import regex

from voicebox.text.rules.english.words import (
    INTEGER,
    NUMBER,
    cardinal,
    digits,
    number,
    ordinal,
    plural,
)
from voicebox.text.rules.rule import rule, table
from voicebox.text.traced import Match

FRACTION = (
    r"(?<![\d./,])(?:(?P<whole>\d{1,4})[ -])?"
    r"(?P<fraction>1/2|[12]/3|[1-3]/4|[1-4]/5|[1-5]/6|[1-6]/7|[1-7]/8|[1-8]/9|[1-9]/10"
    r"|\d\d?/(?:16|32|64)|1/(?:12|20|100|1000)|\d{1,3}⁄[1-9]\d{0,2})(?:ths?|rds?)?(?![\d/]|\.\d)"
)
PARTS = {2: ("half", "halves"), 4: ("quarter", "quarters")}
SAYINGS = table(
    "24/7 twenty four seven, 50/50 fifty fifty, 20/20 twenty twenty, 9/11 nine eleven,"
    "401k four oh one K, 401(k) four oh one K, 1080p ten eighty P, 720p seven twenty P,"
    "1920x1080 nineteen twenty by ten eighty"
)
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
POWERS = {"2": "squared", "3": "cubed"}
CODE_CUE = (
    r"(?i:code|pin|passcode|zip|ext\.?|extension|dial|call|serial|account|otp|card|id|ending in"
    r"|order number|ticket number|invoice)"
    r"(?: (?:number|is|was))*:? #?"
)
ROMAN = r"(?=[IVXLC])C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})\b(?<=\w)(?!['-]\w(?<!'s)|\.\w)"
ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
COUNTED_THINGS = (
    "chapter|part|book|volume|act|scene|section|article|appendix|phase|stage|type|class|level"
    "|title|episode|war|bowl|table|figure|grade|canto|psalm|round|mark|tier"
)
RULERS = (
    "Alexander|Alfonso|Benedict|Catherine|Charles|Clement|Constantine|Darius|Edward|Elizabeth"
    "|Ferdinand|Francis|Frederick|George|Gregory|Henry|Innocent|Ivan|James|John|Leo|Louis|Mary"
    "|Mehmed|Napoleon|Nicholas|Otto|Paul|Peter|Philip|Pius|Ramesses|Ramses|Richard|Wilhelm|William"
)
# After these, "I" cannot be the pronoun.
AFTER_A_NUMERAL = (
    r"(?:$|[.,:;!?)\"—]|'s| (?:of|is|and|in|ended|began|reigned|ruled|died|[A-Z]\w+)\b)"
)


def fraction(match: Match) -> str:
    above, below = map(int, regex.split("[/⁄]", match["fraction"]))
    part = ordinal(below).removeprefix("one ")
    one, many = PARTS.get(below, (part, plural(part)))
    share = (
        f"{cardinal(above)} {many}" if above != 1 else f"{'a' if match['whole'] else 'one'} {one}"
    )
    return f"{cardinal(match['whole'])} and {share}" if match["whole"] else share


def _roman(numeral: str) -> int:
    values = [ROMAN_VALUES[letter] for letter in numeral]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))


def _numbered_thing(match: Match) -> str | None:
    is_word = match[0] == "I" and not (
        match["thing"][0].isupper() or regex.match(r" (?:of|is)\b", match.string[match.end() :][:4])
    )
    return None if is_word or match[0] in ("C", "L") else cardinal(_roman(match[0]))


def _grouped_digits(match: Match) -> str:
    groups = ", ".join(map(digits, regex.findall(r"\d+", match[0])))
    return f"plus {groups}" if match[0].startswith("+") else groups


def _local_phone(match: Match) -> str | None:
    """500-1000 is a range."""
    is_round = match[1].endswith("0") and match[2].endswith("0") and match[2][0] != "0"
    return None if is_round else _grouped_digits(match)


def _dotted(word: str, text: str) -> str:
    parts = (digits(part) if part.startswith("0") else cardinal(part) for part in text.split("."))
    return f" {word} ".join(parts)


def _power(exponent: str) -> str:
    exponent = exponent.translate(SUPERSCRIPTS)
    sign = "minus " * exponent.startswith("-")
    return POWERS.get(exponent, f"to the power of {sign}{cardinal(exponent.lstrip('+-'))}")


def _plain(match: Match) -> str:
    text = match[0]
    is_code = text.isdecimal() and (
        (len(text) > 1 and int(text[0]) == 0) or (len(text) > 9 and not text.endswith("000"))
    )
    return digits(text) if is_code else number(text)


SPECIAL_FORMS = (
    (
        regex.compile(r"[¼-¾⅐-⅞]"),
        lambda match: " " + unicodedata.normalize("NFKC", match[0]).replace("⁄", "/"),
    ),
    (regex.compile(r"[Ⅰ-Ⅻ①-⑳₀-₉]"), lambda match: unicodedata.normalize("NFKC", match[0])),
    rule(
        rf"(?<![\w/.$£€])(?:{'|'.join(map(regex.escape, SAYINGS))})(?![\w/])",
        lambda m: SAYINGS[m[0]],
    ),
    rule(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}\b(?!\.\d)", lambda match: _dotted("dot", match[0])),
    rule(r"\bv(\d++(?:\.\d++)*+)", lambda match: f"version {_dotted('point', match[1])}"),
    rule(
        r"(?<=\b(?:[vV]ersion|Python|iOS|macOS|Ubuntu|[sS]ection) )\d++(?:\.\d++)++",
        lambda match: _dotted("point", match[0]),
    ),
)
CODES = (
    rule(
        r"(?<![\w.,+-])(?:\+\d{1,3}(?:[ .-]?\(?\d{2,5}\)?){2,5}"
        r"(?<=\d{3}|\d\d[ .-]\d\d)(?<=[\d ().-]{8})"
        r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|0\d{2,4}(?: \d{3,6}){1,2}"
        r"|\d{4}(?: \d{4}){3}(?<! (?:19|20)\d\d)|(?=[\d-]{9})\d++(?:-\d++){2,}+)\b(?![.,]\d)",
        _grouped_digits,
    ),
    rule(r"(?<![\w.,$£€-])(\d{3})-(\d{4})\b(?![.,]\d)", _local_phone),
    rule(r"(?<![\w.])\d++(?:\.\d++){2,}+", lambda match: _dotted("point", match[0])),
    rule(rf"\b\d{{3,}}+\b(?<=\b{CODE_CUE}\d+)(?![.,]\d| \p{{Ll}}+s\b)", lambda m: digits(m[0])),
)
SIGNS = (
    rule(r"(?<=\d[%°]?) [-–−] (?=[\d.]++ ?[=+*×])|(?<=[=+*×] [\d.]{1,20}) [-–] (?=\d)|−", "minus"),
    # $10-20 is left for the rule that puts the dollars last.
    rule(
        r"(?<=\d(?:%|°[CF]?|st|nd|rd|th|k)?)(?:[–-]| [–-] )(?=[$£€]?\.?\d)"
        r"(?<![$£€][\d.,]{1,15}[–-](?=\d))",
        "to",
    ),
    rule(r"(?<![\w)\]%°-])[-–](?=[$£€]?\.?\d)", "minus"),
    rule(r"(?<=\d)x(?=\d)(?<!\b0x)|(?<=\d{3}) ?[x×] ?(?=\d{3})", "by"),
    rule(r"(?<=\d) [x×] (?=\d)|(?<=\d)[x×]\b", "times"),
    rule(
        r"(?<=(?<![\w.])\d++(?:\.\d++)?)[eE]([-+]?\d{1,3})\b", lambda m: f"times ten {_power(m[1])}"
    ),
    rule(r"(?<=\d) / (?=\d)", "divided by"),
    rule(r"#(?=\d++\b)|№", "number"),
)
ROMAN_NUMERALS = (
    rule(rf"\b{ROMAN}(?<=\b(?P<thing>(?i:{COUNTED_THINGS})s?) \w+)", _numbered_thing),
    rule(
        rf"\b(?:(?!I\b){ROMAN}|I(?={AFTER_A_NUMERAL}))"
        rf"(?<=\b(?:{RULERS}|(?:King|Queen|Pope|Emperor|Tsar) \p{{Lu}}\w+) \w+)"
        r"(?<! [CL]| [VX](?=\. ))",
        lambda match: f"the {ordinal(_roman(match[0]))}",
    ),
    rule(
        rf"\b(?=[IVX]{{2,}}\b)(?!XXX?\b|IV (?:drip|fluid|line|bag)){ROMAN}"
        r"(?<=^\w+|\b(?!An? |The )\p{Lu}\p{Ll}+ \w+)",
        lambda match: cardinal(_roman(match[0])),
    ),
    rule(r"\bWW(?:I(I)?|(2)|1)\b", lambda m: f"World War {'two' if m[1] or m[2] else 'one'}"),
)
PLAIN_NUMBERS = (
    rule(rf"(?<![\d.])(?=[\d,]{{1,15}}+\D)({INTEGER})(?i:st|nd|rd|th)\b", lambda m: ordinal(m[1])),
    rule(
        r"(?<=\b(?i:rated?|scored?|rating|gave it|give it)(?: is| of| a|:)? [\d.]{1,4})/(?=\d)",
        "out of",
    ),
    rule(FRACTION, fraction),
    rule(r"(?<=\d)/(?=(?:5|10|100)\b)", "out of"),
    rule(r"(?<=\d)/(?=\d)", "over"),
    rule(r"(?<=\d):(?=\d\b|100\b)", "to"),
    (regex.compile(r"(?<=\d):(?=\d)"), " "),
    rule(r"(?<=[\w)])(?:\^([-−]?\d{1,4})\b|(⁻?[⁰¹²³⁴-⁹]{1,4}))", lambda m: _power(m[1] or m[2])),
    rule(r"(?<![\w.])(\d{1,3})'s\b", lambda match: plural(cardinal(match[1]))),
)
REMAINING_NUMBERS = (rule(NUMBER, _plain), rule(r"\d++", _plain))
