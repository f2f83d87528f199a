"""Dates, years and times of day."""

import regex

from voicebox.text.rules.english.abbreviations import full_stop
from voicebox.text.rules.english.words import cardinal, ordinal, pair, plural, year
from voicebox.text.rules.rule import any_of, rule, table
from voicebox.text.traced import Match

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
MONTH_BY_START = {month[:3].lower(): month for month in MONTHS}
SHORT_MONTHS = ("Sept", *(month[:3] for month in MONTHS if len(month) > 3))
FULL_MONTH = any_of((*MONTHS, *map(str.upper, MONTHS)))
MONTH = rf"\b(?P<month>{FULL_MONTH}\b|{any_of(SHORT_MONTHS)}\b(?P<stop>\.)?)"
DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b(?![:.,]\d{2,3}\b|[:.]\d|%)"
YEAR = r"(?:1\d|2[01])\d\d"
WEEKDAYS = table(
    "Mon Monday, Tue Tuesday, Tues Tuesday, Wed Wednesday, Thu Thursday, Thur Thursday,"
    "Thurs Thursday, Fri Friday, Sat Saturday, Sun Sunday"
)
WEEKDAY = any_of(WEEKDAYS)
MERIDIEM = r"(?: ?(?P<half>[apAP])(?:[mM]\b|\. ?[mM]\b(?P<stop>\.)?))"
CLOCK = r"(?<![\d:.])(?P<hour>2[0-4]|[01]?\d)"

YEAR_CUE = regex.compile(
    rf"(?ri)(?:\b(?:in|since|until|till|during|year|circa|c\.|born|early|late|mid|spring|summer"
    rf"|autumn|fall|winter|AD|{FULL_MONTH})|©),?[ -]?$"
)
COUNT_CUE = regex.compile(r"(?r)(?:[-+*/=×<>] |\b(?:is|equals|plus|minus|times|about|exactly) )$")
COUNTED = regex.compile(
    r" (?:[-+*/=×<>] |(?:people|men|women|children|feet|more|other|different|new)\b"
    r"|(?!(?:was|has|is|as|its|his|this|does|thus|plus|versus|\w+(?:ss|us|ics))\b)\p{Ll}{2,}s\b)"
)
MEASURED = regex.compile(
    r" (?:ways|steps|cases|pieces|words|days|years|hours|\w*(?:bytes|meters))\b"
)


def _month(match: Match) -> str:
    return MONTH_BY_START[match["month"][:3].lower()]


def _any_year(text: str) -> str:
    return pair(text) if len(text) == 2 else year(text)


def _iso_date(match: Match) -> str:
    return f"{MONTHS[int(match['month']) - 1]} {ordinal(match['day'])}, {year(match['year'])}"


def _numeric_date(match: Match) -> str | None:
    first, second = int(match["first"]), int(match["second"])
    ending = f", {_any_year(match['year'])}" if match["year"] else ""
    if 1 <= first <= 12 and (12 < second <= 31 or first == second):
        return f"{MONTHS[first - 1]} {ordinal(second)}{ending}"
    if 1 <= second <= 12 < first <= 31:
        return f"the {ordinal(first)} of {MONTHS[second - 1]}{ending}"
    # 3/4/2020 is in March or in April. Read as written, it is right in both countries.
    return f"{cardinal(first)} {cardinal(second)}{ending}" if first <= 12 >= second else None


def _day_of_month(match: Match) -> str:
    article = "" if match.string.endswith(("the ", "The "), 0, match.start()) else "the "
    last = f" to the {ordinal(match['last'])}" if match["last"] else ""
    stop = full_stop(match) if match["stop"] else ""
    return f"{article}{ordinal(match['day'])}{last} of {_month(match)}{stop}"


def _month_and_day(match: Match) -> str:
    last = f" to {ordinal(match['last'])}" if match["last"] else ""
    return f"{_month(match)} {ordinal(match['day'])}{last}"


def _time(match: Match) -> str:
    hour, minutes = int(match["hour"]), match["minutes"] or "00"
    words = cardinal(hour) if minutes == "00" else f"{cardinal(hour)} {pair(minutes)}"
    if match["seconds"] and int(match["seconds"]):
        words += f" and {_count(match['seconds'], 'second')}"
    if match["half"]:
        return f"{words} {match['half'].upper()} M{full_stop(match, True) if match['stop'] else ''}"
    if minutes != "00" or match["seconds"] not in (None, "00"):
        return words
    return (
        "midnight" if hour in (0, 24) else f"{words} o'clock" if hour <= 12 else f"{words} hundred"
    )


def _count(amount: str, noun: str) -> str:
    return f"{cardinal(amount)} {noun if int(amount) == 1 else plural(noun)}"


def _bare_year(match: Match) -> str | None:
    text, (start, end) = match.string, match.span()
    before = text[max(0, start - 12) : start]
    names_an_event = before.endswith(("the ", "The ")) and 1900 < int(match[0]) < 2100
    if names_an_event or YEAR_CUE.search(before):
        return None if MEASURED.match(text, end) else year(match[0])
    is_count = (
        COUNTED.match(text, end) or COUNT_CUE.search(before) or not 1400 < int(match[0]) < 2100
    )
    return None if is_count else year(match[0])


def _year_range(match: Match) -> str | None:
    first, last = match["first"], match["last"]
    if int(first[: 4 - len(last)] + last) <= int(first) or COUNTED.match(match.string, match.end()):
        return None
    return f"{year(first)} to {_any_year(last)}"


DATES = (
    rule(
        rf"(?<![\w/.-])(?P<year>{YEAR})([-/.])(?P<month>0[1-9]|1[0-2])\2"
        r"(?P<day>0[1-9]|[12]\d|3[01])(?:T(?=\d\d:)|\b(?!-\d))",
        _iso_date,
    ),
    rule(
        rf"(?<![\w/.-])(?P<first>\d\d?)(?:([-/.])(?P<second>\d\d?)\2(?P<year>{YEAR})"
        r"|/(?P<second>\d\d?)/(?P<year>\d\d)"
        r"|(?<=\b(?:[oO]n|due|until) \d\d?)/(?P<second>\d\d?)(?! of\b))\b(?![/.-]\d)",
        _numeric_date,
    ),
    rule(
        rf"(?<![\w.,:/$-]){DAY}(?:[–-](?P<last>[123]?\d))? (?:of )?{MONTH}(?! \d\d?\b)",
        _day_of_month,
    ),
    rule(rf"{MONTH} (?:the )?{DAY}(?:[–-](?P<last>[123]?\d)(?:st|nd|rd|th)?\b)?", _month_and_day),
    rule(rf"{MONTH}(?=,? {YEAR}\b)", _month),
    rule(rf"\b{YEAR}\b(?<={FULL_MONTH}(?: [a-z]++){{0,5}}, \d+)(?![.,]\d)", lambda m: year(m[0])),
    rule(rf"(?<=\b{WEEKDAY})\.? ?[–-] ?(?={WEEKDAY}\b)", "to"),
    rule(
        rf"\b(?P<day>{WEEKDAY})\b(?:\.?(?=,? (?:{FULL_MONTH}\b|the \w+(?: \w+)? of {FULL_MONTH}|\d)"
        rf"| to {WEEKDAY}\b)|(?<=\b{WEEKDAY} to \w+)|(?<=\b(?:on|next|last|every) \w+)(?<!Sun))",
        lambda match: WEEKDAYS[match["day"]],
    ),
)
TIMES = (
    rule(rf"(?<=\d(?::\d\d| ?[apAP]\.?[mM]\.?)?) ?[–-] ?(?=\d\d?(?::\d\d|{MERIDIEM}))", "to"),
    rule(
        rf"{CLOCK}(?:(?:[:.](?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?)?{MERIDIEM}"
        r"|:(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?(?!\d|[:.]\d)(?: o'clock)?)",
        _time,
    ),
)
YEARS = (
    rule(rf"(?<![\d.,]){YEAR}(?<=0)'?s\b", lambda match: plural(year(match[0][:4]))),
    rule(
        r"(?:(?<!\w)'|(?<=\b(?i:the|his|her|my|your|our|their|early|mid|late|and|high|low)[ -]))"
        r"(?P<tens>[1-9]0)'?s\b",
        lambda match: plural(cardinal(match["tens"])),
    ),
    rule(r"(?<![\w'])'(\d\d)\b(?!')", lambda match: pair(match[1])),
    rule(
        rf"(?<![\w.,-])(?P<first>(?:1[5-9]|20)\d\d)(?: ?[–-] ?|/)(?P<last>{YEAR}|\d\d)\b"
        r"(?![.,-]\d)",
        _year_range,
    ),
)
# After amounts have taken their numbers.
BARE_YEARS = (
    rule(r"(?<![\d.,])\d{3,4}(?= ?(?:BCE?|AD|CE|B\.C\.|A\.D\.)(?!\w))", lambda m: year(m[0])),
    rule(rf"(?<![\w.,]){YEAR}\b(?![.,]\d)", _bare_year),
)
