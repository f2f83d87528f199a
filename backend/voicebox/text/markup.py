"""Removes what is seen but not read out: inline Markdown, HTML and emoji."""

import html

import regex

from voicebox.text.traced import Rewrite, keep

HTML_BLOCKS = (
    "br|p|div|hr|li|ul|ol|table|thead|tbody|tr|td|th|h[1-6]|blockquote|pre|details|summary"
)
HTML_INLINE = "a|b|i|u|s|em|strong|span|code|sub|sup|small|mark|kbd|del|ins|img|font|center"
SSML = "speak|prosody|emphasis|say-as|phoneme|voice|lang"
ATTRIBUTES = r"""(?: +[\w:-]+=(?:"[^"<]*+"|'[^'<]*+'|[^ <>]++))*+ ?/?>"""
LINK_TARGET = r"\((?:[^() ]|\([^() ]*+\))*+(?: \"[^\"]{0,300}+\")?\)"
ADDRESS = r"(?:https?://|www\.)[^\s*`]++(*SKIP)(*FAIL)"
EMOJI = r"(?:(?![©‼⁉])[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}★☆✓✗])++"

MARKUP: tuple[Rewrite, ...] = (
    (regex.compile(r"<!--(?:(?!<!--|-->).)*+-->"), " "),
    (regex.compile(rf"(?i)</?(?:{HTML_BLOCKS}){ATTRIBUTES}"), " "),
    (regex.compile(rf"(?i)</?(?:{HTML_INLINE}|{SSML}){ATTRIBUTES}"), ""),
    (regex.compile(r"<((?:https?://|[\w.+-]++@)[^ <>]++)>"), keep(1)),
    (regex.compile(rf"!\[([^\[\]]*+)\]{LINK_TARGET}"), keep(1)),
    (regex.compile(rf"\[([^\[\]]*+)\]{LINK_TARGET}"), keep(1)),
    # Links by reference, footnotes and citations.
    (regex.compile(r"\[(?<!\w\[)(?=[^\[\]]*?\p{L})([^\[\]]++)\]\[\d*\]"), keep(1)),
    (regex.compile(r"\[\^\w+\]:?|(?<=[.,;:!?\"”])(?:\[\d{1,3}\])++"), ""),
    (regex.compile(r"\\([\\`*_{}\[\]()#+.!|<>~$-])"), keep(1)),
    # An asterisk between numbers multiplies, and an underscore inside a word is part of it.
    (
        regex.compile(
            rf"{ADDRESS}|(?:(?<=[\d)])\*(?=[\d(])|(?<=[\w)] )\*(?= [\w(]))(*SKIP)(*FAIL)"
            r"|[*`]++|~~++|(?<![^\W_])_++|(?<!_)_++(?!\w)"
        ),
        "",
    ),
    (
        regex.compile(r"&(?:#\d{1,7}|#x[\da-fA-F]{1,6}|[a-zA-Z]{2,8});"),
        lambda m: html.unescape(m[0]),
    ),
    (regex.compile(rf" ?{EMOJI}(*SKIP)(?=[!?])|\$\$"), ""),
    (regex.compile(r"\$(?<!\w\$)([a-zA-Z\\][^$]{0,80}+)(?<! )\$(?!\w)"), keep(1)),  # LaTeX.
    (regex.compile(rf"{EMOJI}|(?<!\S)(?:[:;]-?[()DP]|<3)(?![^\s.,!?])"), " "),
    (regex.compile(r"[‘’‚‛ʼ´]"), "'"),
    (regex.compile(r"[“”„‟]"), '"'),
    (regex.compile(r"[‐‑]"), "-"),
    (regex.compile(r"(?<=^\d{1,3})\)"), "."),
    (regex.compile(r"\.(?: ?\.){2,}+|…{2,}+"), "…"),
    (regex.compile(r"--++(?!(?<= --)[a-z])|[―—]++"), "—"),
)
