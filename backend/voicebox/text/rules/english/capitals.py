"""Tells capitals that are spelled out from capitals that are said as a word."""

from functools import cache

import regex

from voicebox.text.lexicon import read_lexicon
from voicebox.text.rules.rule import rule
from voicebox.text.traced import Match

# Also words, but spelled out unless the text around them is in capitals too.
INITIALISMS = frozenset(
    "US IT WHO AD ID LED SAT ER PA MA LA OS EST ETA SEC DOE POW RIP COO ABS ISO MOT GI PM MM AM CIS"
    " DA BA AG OD MI SI AA ETC IRA ADA SOS UPS CPA OPS ROI PHI ATS EM EL BI PI".split()
)
# The lexicon lists these among its words, so they must be named to be spelled out.
ALWAYS_SPELLED = frozenset(
    "AI DJ PJ NJ UK UN EU TV PC USA CEO FAQ DIY API UFO UCLA YMCA IEEE".split()
)
SAID_AS_WORDS = frozenset("JSON YAML TOML CUDA WIFI README TODO IKEA NOAA".split())
ENDINGS = ("", "s", "es", "d", "ed", "ing", "'s", "'ll", "'d", "'m", "'ve", "'re", "n't")
# Consonant groups that can open and close an English syllable.
PRONOUNCEABLE = regex.compile(
    r"(?:(?:[bcfgps]l|[bcdfgpt]r|s[ckmnptw]|[cstw]h|str|qu|[^aeiou])?[aeiouy]{1,2}"
    r"(?:[lnrs][dkt]|n[gc]|mp|ck|[cst]h|[^aeiou])?){1,12}s?"
)
CAPITALS = r"\p{Lu}++(?:'\p{Lu}{1,2}\b)?"
SHOUT_BEFORE = regex.compile(rf"(?r)\b({CAPITALS})[ -](?:[AI] )?$")
SHOUT_AFTER = regex.compile(rf"[ -](?:[AI] )?({CAPITALS})\b")


@cache
def _known() -> frozenset[str]:
    return frozenset(read_lexicon("us", "gold"))


def _is_word(capitals: str) -> bool:
    word, known = capitals.lower(), _known()
    stems = (word.removesuffix(ending) for ending in ENDINGS)
    return any(
        (stem == word or len(stem) > 2 or "'" in word) and (stem in known or stem.title() in known)
        for stem in stems
    )


def _is_in_a_shout(match: Match) -> bool:
    text, (start, end) = match.string, match.span()
    neighbours = (
        SHOUT_BEFORE.search(text, max(0, start - 30), start),
        SHOUT_AFTER.match(text, end),
    )
    return any(
        len(word) > 1 and word not in INITIALISMS | ALWAYS_SPELLED and _is_word(word)
        for word in (found[1] for found in neighbours if found)
    )


def _read(match: Match) -> str | None:
    capitals, ending = match["capitals"], match["ending"] or ""
    if capitals in ALWAYS_SPELLED or match.string.startswith("&", match.end()):
        is_spelled = True
    elif capitals in INITIALISMS:
        after_article = match.string.endswith(("THE ", "the "), 0, match.start())
        after_i = capitals == "AM" and match.string.endswith("I ", 0, match.start())
        is_spelled = after_article or not (after_i or _is_in_a_shout(match))
    elif capitals in _known() and not _is_word(capitals):
        return None  # The lexicon knows how NASA is said.
    else:
        sounds_like_one = len(capitals) > 4 and PRONOUNCEABLE.fullmatch(capitals.lower()[:30])
        is_spelled = not (
            _is_word(capitals) or sounds_like_one or capitals in SAID_AS_WORDS or len(capitals) > 7
        )
    if is_spelled:
        letters, _, contraction = capitals.partition("'")
        return " ".join(letters) + ("'s" if ending or contraction else "")
    return capitals.capitalize() if capitals.startswith("I'") else (capitals + ending).lower()


CAPITAL_RULES = (
    # Once the capitals after it are lowered or spelled out, the article would pass for a letter.
    rule(r"\bA(?= [A-Z]{2,}s?\b)(?<!(?:\p{Ll}|\b[A-Z]|\d|PLAN|TYPE|VITAMIN|CLASS) A|[-&/]A)", "a"),
    rule(
        r"(?<!\p{L}|\p{L}')(?P<capitals>[A-Z]{2,}+(?:'[A-Z]{1,2})?|I'[A-Z]{1,2})"
        r"(?P<ending>'?s)?(?!\p{L})",
        _read,
    ),
    # The "API" of "OpenAPI" and the "XML" of "XMLParser".
    rule(
        r"(?<=\p{Ll})(?P<capitals>[A-Z]{2,}+)(?P<ending>'?s)?(?!\p{L})"
        r"|\b(?P<capitals>[A-Z]{2,9})(?=[A-Z]\p{Ll}{2})",
        _read,
    ),
)
