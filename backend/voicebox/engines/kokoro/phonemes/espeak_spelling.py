"""From eSpeak's IPA to the symbols that Kokoro was trained on."""

import re

Spelling = tuple[tuple[str, str], ...]

VOWEL_PARTS = "AIWYaeiouɐæɑɒɔəɚɛɜɪʊʌᵻˈˌː"
# Applied in order. Diphthongs and affricates are single symbols to Kokoro.
JOINED = (("eɪ", "A"), ("aɪ", "I"), ("aʊ", "W"), ("ɔɪ", "Y"), ("dʒ", "ʤ"), ("tʃ", "ʧ"))
ENGLISH = (
    *JOINED,
    ("ʔn\u0329", "tn"),
    ("(.)\u0329", r"ᵊ\1"),
    (rf"(?<=[^ {VOWEL_PARTS}])əl(?![{VOWEL_PARTS}])", "ᵊl"),
    (r"(?<=\w)ɐ|ɐ(?=\w)", "ə"),
    ("[ʲ\u0303]", ""),
    ("r", "ɹ"),
    ("[xç]", "k"),
    ("ɬ", "l"),
)
AMERICAN = (
    *ENGLISH,
    ("oʊ", "O"),
    ("ɚɹ?", "əɹ"),
    ("ɜːɹ?", "ɜɹ"),
    ("ː", ""),
    ("o", "ɔ"),
    ("ɾ", "T"),
    ("ʔ", "t"),
)
BRITISH = (*ENGLISH, ("əʊ", "Q"), ("eə", "ɛː"), ("iə", "ɪə"), (r"(?<=\w\w)ɪ\b", "i"))
# Piper's eSpeak writes some sounds otherwise than the release that the model learned from. It
# marks a glide between vowels, and in Hindi a flapped "r" by a full stop.
UNMARKED = (("[ʲ.]", ""),)
SPANISH = (*UNMARKED, *JOINED)
ITALIAN = (*UNMARKED, ("dʒ", "ʤ"), ("tʃ", "ʧ"), ("dz", "ʣ"), ("ts", "ʦ"), ("ss", "S"), ("ɾ", "r"))
PORTUGUESE = (
    *UNMARKED,
    *JOINED,
    ("oʊ", "ow"),
    ("ew", "eʊ"),
    ("ɐ(?!\u0303)", "æ"),
    (r"(?<=\u0303)j|(?<=[^aeiouɛɔ\u0303])ɪ(?=[sz]?(?: |$))", "y"),
    ("e\u0303", "A"),
    ("(?<=[io])\u0303", ""),
    ("(?<=[A\u0303])n(?![ˈˌ]?[aeiouæɐɛɔʊy])|(?<=[io])n(?=[tdʧʤ])|(?<=A)m(?= |$)", "ŋ"),
    ("(?<=[pbtdkɡfv])ɾ", "r"),
    ("ɾ(?=[pbtdkɡfvmnszʃʒʧʤ])", "ɾə"),
)


def respell(ipa: str, spelling: Spelling) -> str:
    for pattern, replacement in spelling:
        ipa = re.sub(pattern, replacement, ipa)
    return ipa.strip()
