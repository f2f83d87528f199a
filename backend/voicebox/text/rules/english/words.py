"""Numbers as English words."""

from functools import lru_cache

from num2words import num2words

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# Beyond the trillions, nobody wants the name.
MAX_NAMED_DIGITS = 15
INTEGER = r"(?:\d{1,3}(?:,\d{3})++(?!\d)|\d++)"
# A whole number or a decimal, from its first digit to its last.
NUMBER = rf"(?<![\d.])(?:{INTEGER}(?:\.\d++)?|(?<![\w.…])\.\d++)"


@lru_cache(4096)
def _named(value: int, kind: str) -> str:
    return str(num2words(value, to=kind)).replace(",", "").replace("-", " ")


def digits(text: str) -> str:
    return " ".join(DIGITS[int(character)] for character in text if character.isdecimal())


def cardinal(value: int | str) -> str:
    text = str(value).replace(",", "")
    return digits(text) if len(text) > MAX_NAMED_DIGITS else _named(int(text), "cardinal")


def ordinal(value: int | str) -> str:
    return _named(int(str(value).replace(",", "")), "ordinal")


def year(value: int | str) -> str:
    return _named(int(value), "year")


def pair(two_digits: str) -> str:
    """The minutes of a time, or the end of a year."""
    return f"oh {digits(two_digits[1])}" if int(two_digits) < 10 else cardinal(two_digits)


def number(text: str) -> str:
    whole, _, decimals = text.partition(".")
    return " ".join(
        filter(None, (whole and cardinal(whole), decimals and f"point {digits(decimals)}"))
    )


def plural(words: str) -> str:
    if words.endswith("y"):
        return f"{words[:-1]}ies"
    return f"{words}es" if words.endswith("x") else f"{words}s"
