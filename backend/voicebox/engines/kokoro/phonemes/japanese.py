"""Japanese, with the readings of Open JTalk."""

import regex

from voicebox.engines.kokoro.phonemes.espeak_spelling import respell
from voicebox.engines.kokoro.phonemes.words import Word
from voicebox.text.open_jtalk import morphemes

# From Open JTalk's romanised phonemes, each followed by a space, to the model's narrow IPA.
SPELLING = (
    ("(?:pau|sil|unk|sp) ", ""),
    ("cl", "ʔ"),
    ("sh", "ɕ"),
    ("ch", "ʨ"),
    ("ts", "ʦ"),
    ("j", "ʥ"),
    ("ny|n(?= i)", "ɲ"),
    ("hy|h(?= i)", "ç"),
    ("(?<=[a-z])y", "ʲ"),
    ("(?<=[kg])w", "ᵝ"),
    ("([kgbpmrtdfv])(?= i)", r"\1ʲ"),
    ("z(?= [aeo])", "ʣ"),
    ("(?<=[szʦɕʨʥɲçʲ] )u", "ɨ"),
    ("u", "ɯ"),
    ("y", "j"),
    ("w", "β"),
    ("f", "ɸ"),
    ("r", "ɾ"),
    ("g", "ɡ"),
    ("ɴ(?= [mpb])", "m"),
    ("ɴ(?= [kɡ])", "ŋ"),
    ("ɴ(?= [ɲʨʥ])", "ɲ"),
    ("ɴ(?= [ntdɾz])", "n"),
    (" ", ""),
    (r"([aieo])\1", r"\1ː"),
    ("([ɯɨ])ɯ", r"\1ː"),
)
IN_NUMBER = regex.compile(r"(?<=\d[.,]?)[.,]?\d")


class JapaneseReader:
    def read(self, text: str) -> list[Word]:
        words: list[Word] = []
        for start, end, phonemes in morphemes(text):
            # A capital vowel is a whispered one, which the model works out for itself.
            romanised = "".join("ɴ " if p == "N" else f"{p.lower()} " for p in phonemes)
            if not (sounds := respell(romanised, SPELLING)):
                continue
            # A number is several morphemes, and a doubled consonant belongs with what follows.
            is_part = words and (
                start < words[-1].end or start == end or IN_NUMBER.match(text, start)
            )
            if is_part or (words and words[-1].sounds.endswith("ʔ")):
                last = words.pop()
                start, end, sounds = last.start, max(end, last.end), last.sounds + sounds
            words.append(Word(start, end, sounds))
        return words
