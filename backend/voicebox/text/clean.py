"""Makes texts that look the same be the same, in any language."""

import unicodedata

import regex

from voicebox.text.traced import Rewrite, Traced

# Ligatures, full-width letters and digits, half-width kana, units in one square, and the "fonts"
# of social media.
LOOKALIKES = (
    r"[ĲĳſŉĿŀ\u3380-\u33df"
    r"\ufb00-\ufb06０-９Ａ-Ｚａ-ｚ％＄＆＋＝＠￥￡\uff61-\uff9f\U0001d400-\U0001d7ff]+"
)
TIDYING: tuple[Rewrite, ...] = (
    (regex.compile(r"\r\r?\n|[\r\x0b\x85\u2028]"), "\n"),
    (regex.compile(r"\x1b\[[\d;]{0,30}[a-zA-Z]"), ""),  # A terminal's colours.
    (regex.compile(r"[\f\u2029]"), "\n\n"),
    # A non-joiner changes the word in Arabic script.
    (regex.compile(r"(?!(?<=\p{Arabic})\u200c)[\p{Cf}\p{Variation_Selector}\p{Me}]"), ""),
    (regex.compile(r"(?![\n ])[\p{Cc}\p{Cs}\p{Co}\p{Zs}\ufffc\ufffd]"), " "),
    # No script stacks this many marks, and composing them takes quadratic time.
    (regex.compile(r"(?<=\p{M}{8})\p{M}+"), ""),
    (regex.compile(LOOKALIKES), lambda match: unicodedata.normalize("NFKC", match[0])),
)
BEYOND_ASCII = regex.compile(r"(?=.?[^\x00-\x7f])\X")


def clean(source: str) -> Traced:
    """Composed Unicode whose only white space is the space and the line feed."""
    text = Traced.of(source).rewrite(TIDYING)
    if unicodedata.is_normalized("NFC", text.text):
        return text
    return text.sub(BEYOND_ASCII, lambda match: unicodedata.normalize("NFC", match[0]))
