"""Money and measurements."""

from dataclasses import dataclass

import regex

from voicebox.text.rules.english.numbers import FRACTION, fraction
from voicebox.text.rules.english.words import NUMBER, cardinal, number
from voicebox.text.rules.rule import any_of, rule, table
from voicebox.text.traced import Match


@dataclass(frozen=True)
class Currency:
    unit: str
    coin: str | None = None


DOLLAR = Currency("dollar", "cent")
CURRENCIES = {
    **dict.fromkeys(("$", "USD"), DOLLAR),
    **dict.fromkeys(("£", "GBP"), Currency("pound", "penny")),
    **dict.fromkeys(("€", "EUR"), Currency("euro", "cent")),
    **dict.fromkeys(("¥", "JPY"), Currency("yen")),
    **dict.fromkeys(("₹", "INR", "Rs.", "Rs"), Currency("rupee", "paisa")),
    **dict.fromkeys(("C$", "CA$", "CAD"), Currency("Canadian dollar", "cent")),
    **dict.fromkeys(("A$", "AU$", "AUD"), Currency("Australian dollar", "cent")),
    **dict.fromkeys(("CNY", "RMB"), Currency("yuan")),
    **dict.fromkeys(("₿", "BTC"), Currency("bitcoin")),
    "US$": Currency("U S dollar", "cent"),
    "CHF": Currency("Swiss franc", "centime"),
    "₩": Currency("won"),
    "₽": Currency("ruble", "kopeck"),
    "¢": Currency("cent"),
}
CURRENCY = any_of(CURRENCIES)
SCALES = table(
    "k thousand, m million, mn million, mm million, b billion, bn billion, t trillion, tn trillion"
)
SCALE = rf"(?:(?P<scale>(?i:{any_of(SCALES)}))\b| (?P<scale>(?:[mb]illion|trillion|thousand|bn))\b)"

UNITS = table(
    """mm millimeter, cm centimeter, m meter, km kilometer, nm nanometer, µm micrometer,
    μm micrometer, ft foot, yd yard, yds yard, mi mile, mg milligram, mcg microgram, µg microgram,
    μg microgram, g gram, kg kilogram, kgs kilogram, lb pound, lbs pound, oz ounce, ml milliliter,
    mL milliliter, cl centiliter, dL deciliter, l liter, L liter, gal gallon, tsp teaspoon,
    tbsp tablespoon, Tbsp tablespoon, qt quart, ha hectare, ns nanosecond, µs microsecond,
    μs microsecond, ms millisecond, s second, sec second, secs second, min minute, mins minute,
    h hour, hr hour, hrs hour, wk week, wks week, mo month, yr year, yrs year, Hz hertz,
    kHz kilohertz, MHz megahertz, GHz gigahertz, kB kilobyte, KB kilobyte, MB megabyte,
    GB gigabyte, TB terabyte, PB petabyte, KiB kibibyte, MiB mebibyte, GiB gibibyte, TiB tebibyte,
    kbps kilobit per second, Kbps kilobit per second, Mbps megabit per second,
    Gbps gigabit per second, fps frame per second, mph mile per hour, MPH mile per hour,
    kph kilometer per hour, kmh kilometer per hour, mpg mile per gallon,
    rpm revolution per minute, bpm beat per minute, ppm part per million,
    psi pound per square inch, W watt, mW milliwatt, kW kilowatt, MW megawatt, GW gigawatt,
    Wh watt hour, kWh kilowatt hour, MWh megawatt hour, V volt, mV millivolt, kV kilovolt,
    mA milliamp, mAh milliamp hour, Ω ohm, kJ kilojoule, cal calorie, kcal kilocalorie, dB decibel,
    kPa kilopascal, hPa hectopascal, Nm newton meter, hp horsepower, px pixel, MP megapixel,
    ° degree, °C degree Celsius, °F degree Fahrenheit, ℃ degree Celsius, ℉ degree Fahrenheit,
    ºC degree Celsius, ºF degree Fahrenheit, % percent, ‰ per mille"""
) | {
    "fl oz": "fluid ounce",
    "sq ft": "square foot",
    "sq km": "square kilometer",
    "sq mi": "square mile",
    "sq m": "square meter",
    "° C": "degree Celsius",
    "° F": "degree Fahrenheit",
}
# "in" is a word far more often than it is a unit.
UNIT = (
    rf"(?:{any_of(UNITS)}|(?<=\d|(?:ft|feet) \d\d? )in"
    r"|in(?=\. \p{Ll}| (?:long|wide|tall|thick|deep|x)\b)|(?<=\b(?:is|by|x) [\d.]{1,6} )in(?=\.))"
)
PERIODS = "second|minute|hour|day|night|week|month|year|person|user|head|item|unit|share"
POWERS = {"²": "square ", "³": "cubic ", "2": "square ", "3": "cubic ", None: ""}
IRREGULAR_PLURALS = table("foot feet, inch inches, penny pence, paisa paise")
UNCHANGED_PLURALS = ("hertz", "percent", "mille", "horsepower", "yen", "yuan", "won", "bitcoin")
HEAD_NOUN = regex.compile(r"\w+(?= per | Celsius| Fahrenheit|$)")
# "A 5 kg bag" and "a $5 bill" have no plural.
ARTICLE = regex.compile(r"(?ri)\ban? $")
NOUN = regex.compile(r" (?!(?:of|or|and|to|in|per|a)\b)\p{L}")
MILLIONS_OF = r"people|users|views|copies|subscribers|followers|downloads|viewers|customers"


def _plural(name: str) -> str:
    if name.endswith(UNCHANGED_PLURALS):
        return name
    return HEAD_NOUN.sub(lambda noun: IRREGULAR_PLURALS.get(noun[0], f"{noun[0]}s"), name, count=1)


def _counted(name: str, amount: str, match: Match) -> str:
    text, (start, end) = match.string, match.span()
    describes = ARTICLE.search(text, max(0, start - 4), start) and NOUN.match(text, end)
    return name if amount == "1" or describes or text.startswith("-", end) else _plural(name)


def _money(match: Match) -> str:
    currency, amount = CURRENCIES[match["currency"]], match["amount"]
    first = f"{number(match['first'])} to " if match["first"] else ""
    whole, _, decimals = amount.replace(",", "").partition(".")
    if scale := match["scale"]:
        amount = f"{number(amount)} {SCALES.get(scale.lower(), scale)}"
    elif currency.coin and 0 < len(decimals) <= 2 and not first:
        coins, whole = int(decimals.ljust(2, "0")), whole.lstrip("0")
        change = f"{cardinal(coins)} {_counted(currency.coin, str(coins), match)}"
        notes = f"{cardinal(whole or 0)} {_counted(currency.unit, whole, match)}"
        return f"{notes} and {change}" if whole and coins else change if coins else notes
    else:
        return f"{first}{number(amount)} {_counted(currency.unit, amount, match)}"
    return f"{first}{amount} {_counted(currency.unit, amount, match)}"


def _unit(symbol: str) -> str:
    return UNITS.get(symbol, "inch")


def _measure(match: Match) -> str:
    name = POWERS[match["power"]] + _unit(match["unit"])
    if match["fraction"] and not match["whole"]:
        article = "an" if name.startswith(("hour", "inch", "ou", "oh")) else "a"
        share = fraction(match)
        return f"half {article} {name}" if share == "one half" else f"{share} of {article} {name}"
    if match["fraction"]:
        return f"{fraction(match)} {_plural(name)}"
    amount = match["amount"]
    return f"{number(amount)} {name if match['hyphen'] else _counted(name, amount, match)}"


def _height(match: Match) -> str:
    feet, inches = "foot" if match[1] == "1" else "feet", "inch" if match[2] == "1" else "inches"
    return f"{cardinal(match[1])} {feet} {cardinal(match[2])} {inches}"


RATES = rule(
    rf"(?<=\d(?:[kKM]| ?{UNIT})|{CURRENCY}[\d.,]{{1,15}}[kKM]?|\d [a-z]{{3,12}}) ?/ ?"
    rf"(?:(?P<unit>{any_of(UNITS)})(?P<power>[²2])?|(?P<period>{PERIODS}))(?![\w/])",
    lambda match: (
        f"per {match['period'] or _unit(match['unit'])}{' squared' * bool(match['power'])}"
    ),
)
MONEY = (
    rule(
        rf"(?<![A-Za-z])(?P<currency>{CURRENCY}) ?"
        rf"(?:(?P<first>{NUMBER})(?:[–-]| to (?=\W?[\d.,]{{1,9}} [mb]illion)(?P=currency)?))?"
        rf"(?P<amount>(?<=\.)\d++|{NUMBER}){SCALE}?(?: (?:USD|dollars)\b)?",
        _money,
    ),
    rule(
        rf"(?P<amount>{NUMBER}){SCALE}? ?(?P<currency>{CURRENCY})(?![\w$])(?P<first>(?!))?", _money
    ),
    rule(r"(?<![\w.])(\d\d?)p\b", lambda m: f"{cardinal(m[1])} {_counted('penny', m[1], m)}"),
)
MEASURES = (
    (regex.compile(r"(?<=\d)h(?=\d\d?m)"), "h "),
    (regex.compile(r"(?<=\dh \d\d?)m(?=\b|\d)"), "min "),
    rule(r"(?<![\w.])(\d)['′] ?(\d\d?)(?:[\"″]|'')", _height),
    rule(
        rf"(?<!\w)({NUMBER})(?:(?P<scale>k|K(?<![48]K)|M|bn)\b"
        rf"|(?P<scale>[mB])(?= (?:{MILLIONS_OF})))",
        lambda match: f"{number(match[1])} {SCALES[match['scale'].lower()]}",
    ),
    rule(
        rf"(?<![\p{{L}}/])(?:{FRACTION}|(?P<amount>{NUMBER}))(?: |(?P<hyphen>-))?"
        rf"(?P<unit>{UNIT})(?P<power>[²³]|(?<=m|ft)[23])?"
        r"(?:(?<=[%°])|(?![\w']|\.\p{L}|-\p{Lu}"
        r"|(?<=[ -][A-Z])\. \p{Lu}\.))"
        r"(?:\.(?= \p{Ll}))?",
        _measure,
    ),
)
