"""Numbers, amounts, dates and titles in Spanish, French, Italian, Portuguese and German."""

from functools import cache

import regex
from num2words import num2words

from voicebox.text.rules.addresses import address_rule
from voicebox.text.rules.european_words import VOCABULARIES, Vocabulary
from voicebox.text.rules.rule import any_of, rule
from voicebox.text.traced import Match, Rewrite

MAX_NAMED_DIGITS = 15
NUMBER = (
    r"(?<!\d)(?P<whole>[1-9]\d{0,2}(?:(?:\.\d{3})++|(?: \d{3})++)(?!\d)|\d++)"
    r"(?:[,.](?P<decimals>\d++))?"
)
CURRENCY = r"(?P<unit>[€£]|R?\$)"
CENTS = "¢"
# A million and its like are nouns: "un millón de euros".
MILLIONS = regex.compile(
    r"(?:ll[oó]n(?:es)?|lli(?:on|ard)s?|li(?:one|oni|ardo|ardi)|lh(?:ão|ões))$"
)


class Reader:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._words = vocabulary

    def rules(self) -> tuple[Rewrite, ...]:
        words, marks = self._words, self._words.marks
        months = any_of(words.months)
        return (
            address_rule(marks),
            rule(
                rf"(?<![\w.])({any_of(words.abbreviations)})(?!\w)(?P<last>$)?",
                lambda m: (
                    words.abbreviations[m[1]] + "." * (m["last"] is not None and m[1][-1] == ".")
                ),
            ),
            rule(r"(?<![\w./])(3[01]|[012]?\d)([/.])(1[0-2]|0?[1-9])\2(\d{4})\b", self._date),
            rule(
                rf"(?<![\w.])(\d{{1,3}})({words.ordinal_mark.format(months=months)})", self._ordinal
            ),
            rule(r"(?<![\w:])(2[0-3]|[01]?\d)(?::| ?h ?)([0-5]\d)(?: Uhr)?(?![\d:])", self._time),
            rule(r"(?<=\d)(?:–|-(?=\d++(?!-))(?<!-\d+-))(?=\d)", marks["–"]),
            rule(r"(?<![\w)-])[-−](?=\d)", marks["−"]),
            rule(rf"{CURRENCY} ?{NUMBER}|{NUMBER} ?{CURRENCY}", self._money),
            rule(rf"{NUMBER} ?(?P<unit>{any_of(words.units)})(?![\w'])", self._measure),
            rule(r"(?<![\d.])\d++(?:\.\d++){2,}+(?<!\.\d{3})", self._dotted),
            rule(NUMBER, self._number),
            rule(r"[&+=@]", lambda match: marks[match[0]]),
        )

    def _named(self, value: int | str, kind: str = "cardinal") -> str:
        return str(num2words(int(value), lang=self._words.code, to=kind)).replace(",", "")

    def _whole(self, text: str) -> str:
        if len(text) > MAX_NAMED_DIGITS or (len(text) > 1 and text[0] == "0"):
            return " ".join(map(self._named, text))
        return self._named(
            text, "year" if len(text) == 4 and "1100" < text < "2000" else "cardinal"
        )

    def _number(self, match: Match) -> str | None:
        whole, decimals = regex.sub(r"\D", "", match["whole"]), match["decimals"]
        # Before a noun, "one" takes its gender, which the engine can guess as well as a rule can.
        if whole == "1" and not decimals and not match.groupdict().get("unit"):
            return None
        words = self._whole(whole) if whole == match["whole"] else self._whole_amount(whole)
        return (
            f"{words} {self._words.decimal_mark} {self._decimals(decimals)}" if decimals else words
        )

    def _whole_amount(self, text: str) -> str:
        return self._whole(text) if len(text) > MAX_NAMED_DIGITS else self._named(text)

    def _decimals(self, text: str) -> str:
        is_named = len(text) <= 2 and self._words.code != "de"
        return self._whole(text) if is_named else " ".join(map(self._named, text))

    def _dotted(self, match: Match) -> str:
        return f" {self._words.marks['.']} ".join(map(self._whole, match[0].split(".")))

    def _counted(self, amount: str, unit: str) -> str:
        noun = _in_number(self._words.units[unit], amount == self._named(1))
        if (of := self._words.of) and unit != "%" and MILLIONS.search(amount):
            noun = f"d'{noun}" if self._words.code == "fr" and noun[0] == "e" else f"{of} {noun}"
        return f"{_agreeing(amount, self._words.before_noun)} {noun}"

    def _measure(self, match: Match) -> str:
        return self._counted(self._number(match) or "", match["unit"])

    def _money(self, match: Match) -> str:
        decimals = match["decimals"] or "00"
        if match["unit"] not in self._words.units:
            return match[0]
        if len(decimals) != 2:
            return self._measure(match)
        notes = self._counted(
            self._whole_amount(regex.sub(r"\D", "", match["whole"])), match["unit"]
        )
        coins = self._counted(self._named(decimals), CENTS)
        return f"{notes} {self._words.marks[CENTS]} {coins}" if int(decimals) else notes

    def _ordinal(self, match: Match) -> str | None:
        """Spanish and Portuguese have none for zero."""
        return self._words.inflect(self._named(match[1], "ordinal"), match) or None

    def _date(self, match: Match) -> str | None:
        if not (day := int(match[1])):
            return None
        is_ordinal = day <= self._words.last_ordinal_day
        said = self._words.inflect(self._named(day, "ordinal"), match) if is_ordinal else None
        month = self._words.months[int(match[3]) - 1]
        return self._words.date.format(said or self._named(day), month, self._whole(match[4]))

    def _time(self, match: Match) -> str:
        hour = _agreeing(self._named(match[1]), self._words.as_hour)
        on_the_hour, past_it = self._words.time
        form = past_it if int(match[2]) else on_the_hour
        return _in_number(form, int(match[1]) == 1).format(hour, self._named(match[2]))


def _in_number(forms: str, is_singular: bool) -> str:
    one, _, many = forms.partition("/")
    return one if is_singular else many or one


def _agreeing(number: str, forms: dict[str, str]) -> str:
    *first, last = number.split()
    return " ".join([*first, forms.get(last, last)])


@cache
def european_rules(language: str) -> tuple[Rewrite, ...]:
    return Reader(VOCABULARIES[language]).rules() if language in VOCABULARIES else ()
