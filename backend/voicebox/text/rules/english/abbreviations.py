"""Abbreviations and initials, whose full stop may or may not end the sentence too."""

import regex

from voicebox.text.rules.rule import any_of, rule, table
from voicebox.text.traced import Match

BEFORE_A_NAME = table(
    """Mr Mister, Mrs Missus, Ms Miz, Dr Doctor, Prof Professor, St Saint, Mt Mount, Ft Fort,
    Messrs Messers"""
)
# Without their full stop, these are words or names.
RANKS = table(
    """Gen General, Col Colonel, Maj Major, Capt Captain, Lt Lieutenant, Sgt Sergeant,
    Cpl Corporal, Adm Admiral, Rev Reverend, Fr Father, Hon Honorable, Sen Senator,
    Rep Representative, Gov Governor, Pres President, Det Detective, Insp Inspector"""
)
AFTER_A_NAME = table(
    """Jr Junior, Sr Senior, Esq Esquire, St Street, Dr Drive, Ave Avenue, Rd Road, Blvd Boulevard,
    Ln Lane, Hwy Highway, Sq Square, Inc Incorporated, Ltd Limited, Corp Corporation,
    Bros Brothers"""
)
BEFORE_A_NUMBER = table(
    """no number, nos numbers, p page, pp pages, pg page, vol volume, ch chapter, chap chapter,
    fig figure, figs figures, eq equation, sec section, art article, para paragraph, apt apartment,
    ext extension, tel telephone, est established, ca circa, c circa, rm room, op opus"""
)
ANYWHERE = table(
    """e.g for example, i.e that is, vs versus, approx approximately, dept department,
    govt government, misc miscellaneous, incl including, excl excluding, esp especially,
    cf compare, viz namely, a.k.a also known as, avg average, asst assistant, attn attention,
    univ university, assn association"""
)
OPENERS = (
    "The|A|An|I|He|She|It|We|They|You|This|That|These|Those|There|But|And|So|Then|Yet|If|When|What"
    "|Why|How|Who|Where|In|On|At|For|As|His|Her|Its|Our|My|Their|Your|No|Yes|Now|After|Please|Do"
)
NEXT_SENTENCE = regex.compile(rf"[\"')\]]*(?:$| [\"'(]?(?:{OPENERS})\b(?!\.))")
NEXT_CAPITAL = regex.compile(
    r"[\"')\]]* [\"'(]?(?!\w+day\b|Eastern|Central|Pacific|Mountain|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug"
    r"|Sep|Oct|Nov|Dec)\p{Lu}\p{Ll}"
)
NAME_BEFORE = rf"(?<=(?:\b(?!(?:{OPENERS})\b)\p{{Lu}}[\w']*|\d(?:st|nd|rd|th)),? )"


def full_stop(match: Match, often_last: bool = False) -> str:
    """The stop after an abbreviation, if a sentence seems to end there."""
    patterns = (NEXT_SENTENCE, NEXT_CAPITAL) if often_last else (NEXT_SENTENCE,)
    ends = any(pattern.match(match.string, match.end()) for pattern in patterns)
    return "." if ends and match[0].endswith(".") else ""


def _like(model: str, words: str) -> str:
    return words.capitalize() if model[0].isupper() else words


def _letters(match: Match) -> str:
    return " ".join(regex.findall(r"\p{L}", match[0])).upper() + full_stop(match)


ABBREVIATIONS = (
    # In "12 Elm St. Tom lives there" the name comes first.
    rule(
        r"\b(St|Dr)\b(?<=(?:\d (?:\p{Lu}[\w.]* ){1,3}|\d(?:st|nd|rd|th) )\w+)\.?",
        lambda match: AFTER_A_NAME[match[1]] + full_stop(match, often_last=True),
    ),
    rule(
        rf"\b(?=\p{{Lu}})((?i:{any_of(BEFORE_A_NAME)}))\b(?:(?<=\p{{Ll}})\.?|\.)"
        rf"(?= (?!(?:{OPENERS})\b(?!\.))\p{{Lu}}| (?:and|&) Mrs)",
        lambda match: BEFORE_A_NAME[match[1].capitalize()],
    ),
    rule(r"\bDr(?= \p{Lu})", "Doctor"),
    rule(r"\b(Mrs?)\b\.?", lambda match: BEFORE_A_NAME[match[1]] + full_stop(match)),
    rule(rf"\b({any_of(RANKS)})\.(?= (?!(?:{OPENERS})\b)\p{{Lu}})", lambda match: RANKS[match[1]]),
    rule(
        rf"\b{NAME_BEFORE}({any_of(AFTER_A_NAME)})\b\.?",
        lambda match: AFTER_A_NAME[match[1]] + full_stop(match),
    ),
    rule(rf"\b(?:{NAME_BEFORE}|(?<=& ))Co\.", lambda match: f"Company{full_stop(match)}"),
    rule(
        rf"(?<![\w.'])(?<!\d )((?i:{any_of(BEFORE_A_NUMBER)}))\.(?= ?\d)(?<!\b[PC]\.|said no\.)",
        lambda match: _like(match[1], BEFORE_A_NUMBER[match[1].lower()]),
    ),
    rule(r"(?<=\p{Lu}\w+ )v\.(?= \p{Lu})", "versus"),
    rule(
        rf"(?<![\w.])((?i:{any_of(ANYWHERE)}))(?<!\b(?:ESP|VS|CF|AVG))\b(?!\.\w)\.?",
        lambda match: _like(match[1], ANYWHERE[match[1].lower()]),
    ),
    rule(r"(?<![\w/])[eE]tc\b(?!/)\.?", lambda m: f"et cetera{full_stop(m, often_last=True)}"),
    rule(r"\bet al\.", lambda match: f"and others{full_stop(match)}"),
    rule(r"\bPh\.? ?D\b\.?", _letters),
    rule(r"(?<![\w/])w/(o\b)?(?![\w/]*/)", lambda match: "without" if match[1] else "with"),
    rule(r"(?<![\w/])(?i:n/a)(?![\w/])", "N A"),
    rule(r"(?<![\w.])(?:\p{L}\.){1,9}\p{L}\b(?!\.\w)\.?", _letters),
    (
        regex.compile(
            rf"\.(?<=(?<![\w'°.-])[A-HJ-Z]\.|\b[A-Z]\. I\.)(?= (?!(?:{OPENERS})\b(?!\.))\p{{Lu}})"
            r"(?<!\b(?:[A-Z]|(?i:plan|vitamin|option|type|point|grade|appendix|is|was)) .\.)"
        ),
        "",
    ),
)
