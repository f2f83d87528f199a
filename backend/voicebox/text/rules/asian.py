"""Chinese, Japanese and Hindi. Japanese and Hindi digits are left to their engines' readers."""

from functools import cache

import regex

from voicebox.text.rules.rule import any_of, table
from voicebox.text.scripts import CHINESE_DIGITS
from voicebox.text.traced import Match, Rewrite

NUMBER = r"(?<!\d)(?:\d{1,3}(?:,\d{3})++(?!\d)|\d++)(?:\.\d++)?"
CURRENCIES = {
    "zh": table("$ 美元, € 欧元, £ 英镑, ¥ 元"),
    "ja": table("$ ドル, € ユーロ, £ ポンド, ¥ 円"),
    "hi": table("$ डॉलर, € यूरो, £ पाउंड, ₹ रुपये"),
}
UNITS = {
    "zh": table(
        "km 公里, m 米, cm 厘米, mm 毫米, kg 公斤, g 克, ml 毫升, L 升, °C 摄氏度, ℃ 摄氏度"
    ),
    "ja": table(
        "km キロメートル, m メートル, cm センチ, mm ミリ, kg キログラム, g グラム, ml ミリリットル,"
        "L リットル, °C 度, ℃ 度, % パーセント"
    ),
    "hi": table("km किलोमीटर, m मीटर, cm सेंटीमीटर, kg किलो, g ग्राम, °C डिग्री सेल्सियस, % प्रतिशत"),
}
RANGE_WORDS = {"zh": "到", "ja": "から", "hi": " से "}
CLOCKS = {
    "zh": ("{}点", "{}点{}分"),
    "ja": ("{}時", "{}時{}分"),
    "hi": ("{} बजे", "{} बजकर {} मिनट"),
}
MAX_NAMED_DIGITS = 10
MEASURE_WORDS = "个位只本张条件次天点种名岁辆杯份家块人小周公米"


@cache
def asian_rules(language: str) -> tuple[Rewrite, ...]:
    currencies, units, space = CURRENCIES[language], UNITS[language], " " * (language == "hi")

    def clock(match: Match) -> str:
        return CLOCKS[language][bool(int(match[2]))].format(int(match[1]), int(match[2]))

    shared: tuple[Rewrite, ...] = (
        (regex.compile(r"(?<![\d:])(2[0-3]|[01]?\d):([0-5]\d)(?![\d:])(?: बजे)?"), clock),
        (regex.compile(r"(?<=\d)[–~〜～](?=\d)"), RANGE_WORDS[language]),
        (
            regex.compile(rf"({any_of(currencies)}) ?({NUMBER}[万億亿]?)"),
            lambda match: f"{match[2]}{space}{currencies[match[1]]}",
        ),
        (
            regex.compile(rf"(?<=\d) ?({any_of(units)})(?![a-zA-Z])"),
            lambda match: space + units[match[1]],
        ),
    )
    return (*shared, *_chinese_numbers()) if language == "zh" else shared


def _chinese_numbers() -> tuple[Rewrite, ...]:
    from cn2an import an2cn

    def named(text: str) -> str:
        whole, point, decimals = text.replace(",", "").partition(".")
        is_code = len(whole) > MAX_NAMED_DIGITS or (len(whole) > 1 and whole[0] == "0")
        words = whole if is_code else str(an2cn(int(whole)))
        return f"{words}{'点' * len(point)}{decimals}".translate(CHINESE_DIGITS)

    return (
        (
            regex.compile(r"(?<!\d)(\d{4})[-/](\d\d?)[-/](\d\d?)(?!\d)"),
            lambda m: f"{m[1]}年{int(m[2])}月{int(m[3])}日",
        ),
        (regex.compile(r"(?<![\d.])\d{4}(?=年)"), lambda match: match[0].translate(CHINESE_DIGITS)),
        (regex.compile(r"(?<![\da-zA-Z])[-−](?=\d)"), "负"),
        (regex.compile(r"(?<=\d)-(?=\d{1,3}(?![\d-]))"), "到"),
        (regex.compile(rf"({NUMBER}) ?%"), lambda match: f"百分之{named(match[1])}"),
        (
            regex.compile(r"(?<!\d)(\d{1,3})/(\d{1,3})(?!\d)"),
            lambda m: f"{named(m[2])}分之{named(m[1])}",
        ),
        (regex.compile(rf"(?<![\d.第])2(?=[{MEASURE_WORDS}])"), "两"),
        (regex.compile(NUMBER), lambda match: named(match[0])),
    )
