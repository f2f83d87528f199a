"""Writing systems, and what a text's says about its language."""

import regex

SAMPLE_CHARS = 5000
KANA = r"\p{Hiragana}\p{Katakana}ー"
# Written without spaces between the words.
UNSPACED = rf"\p{{Han}}{KANA}\p{{Thai}}"
CHINESE_DIGITS = str.maketrans("0123456789", "零一二三四五六七八九")
# What each language's reader knows beside Latin letters. Other languages are not checked.
OWN_LETTERS = {
    **dict.fromkeys("da de en es fi fr it ms nl no pl pt sv sw tr".split(), ""),
    "ar": r"\p{Arabic}",
    "el": r"\p{Greek}",
    "he": r"\p{Hebrew}",
    "hi": r"\p{Devanagari}",
    "ru": r"\p{Cyrillic}",
    "ko": r"\p{Hangul}\p{Han}",
    "zh": r"\p{Han}",
    "ja": rf"\p{{Han}}{KANA}",
}


def is_foreign(text: str, language: str) -> bool:
    """Most of its letters are of a script that the language's reader could only name."""
    if language not in OWN_LETTERS:
        return False
    letters = "".join(regex.findall(r"\p{L}+", text[:SAMPLE_CHARS]))
    foreign = regex.sub(rf"[\p{{Latin}}\p{{Common}}{OWN_LETTERS[language]}]+", "", letters)
    return len(foreign) > max(1, len(letters) / 2)


def language_by_script(text: str) -> str | None:
    """For the scripts that give their language away."""
    if not is_foreign(text, "en"):
        return None
    has_kana = regex.search(f"[{KANA}]", text[:SAMPLE_CHARS])
    languages = ("ja",) if has_kana else ("zh", "hi", "ru", "ko")
    return next((language for language in languages if not is_foreign(text, language)), None)
