"""English text in the symbols that Kokoro was trained on."""

import re

from voicebox.text.espeak import Espeak
from voicebox.text.split import FULL_STOP

# Kokoro phrases by punctuation, which eSpeak would swallow. Marks inside "3:45" are not that.
PUNCTUATION = re.compile(rf"""((?:(?:{FULL_STOP}|[,:])(?!\w)|[;!?—…"“”()]|(?<=[\s.])\.(?!\d))+)""")
TYPED_MARKS = ((r"\.{3,}", "…"), (r"--+| [-–] ", "—"), (r"(?<=\w)’(?=\w)", "'"))

VOWEL_PARTS = "AIWYaeiouɐæɑɒɔəɚɛɜɪʊʌᵻˈˌː"
# From eSpeak's IPA, in order. Diphthongs and affricates are single symbols to Kokoro.
SHARED_SPELLING = (
    ("eɪ", "A"),
    ("aɪ", "I"),
    ("aʊ", "W"),
    ("ɔɪ", "Y"),
    ("dʒ", "ʤ"),
    ("tʃ", "ʧ"),
    ("ʔn\u0329", "tn"),
    ("(.)\u0329", r"ᵊ\1"),
    (rf"(?<=[^ {VOWEL_PARTS}])əl(?![{VOWEL_PARTS}])", "ᵊl"),
    (r"(?<=\w)ɐ|ɐ(?=\w)", "ə"),
    ("[ʲ\u0303]", ""),
    ("r", "ɹ"),
    ("[xç]", "k"),
    ("ɬ", "l"),
)
AMERICAN_SPELLING = (
    ("oʊ", "O"),
    ("ɚɹ?", "əɹ"),
    ("ɜːɹ?", "ɜɹ"),
    ("ː", ""),
    ("o", "ɔ"),
    ("ɾ", "T"),
    ("ʔ", "t"),
)
BRITISH_SPELLING = (("əʊ", "Q"), ("eə", "ɛː"), ("iə", "ɪə"), (r"(?<=\w\w)ɪ\b", "i"))

# By the first letter of a voice's name.
ACCENTS = {"a": ("en-us", AMERICAN_SPELLING), "b": ("en", BRITISH_SPELLING)}


def phonemize(espeak: Espeak, text: str, accent: str) -> str:
    dialect, spelling = ACCENTS[accent]
    pieces = PUNCTUATION.split(_rewrite(text, TYPED_MARKS))
    for index in range(0, len(pieces), 2):
        words = pieces[index].strip()
        if words:
            sounds = _rewrite(espeak.ipa(words, dialect), SHARED_SPELLING + spelling)
            pieces[index] = pieces[index].replace(words, sounds.strip())
    return " ".join("".join(pieces).split())


def _rewrite(text: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text
