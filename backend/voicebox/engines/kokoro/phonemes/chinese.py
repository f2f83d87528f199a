"""Mandarin, a word at a time, with arrows for the tones."""

import regex
import rjieba
from misaki.transcription import pinyin_to_ipa
from pypinyin import Style, lazy_pinyin

from voicebox.engines.kokoro.phonemes.espeak_spelling import respell
from voicebox.engines.kokoro.phonemes.words import Word
from voicebox.text.scripts import CHINESE_DIGITS

SPELLING = (("˧˩˧", "↓"), ("˧˥", "↗"), ("˥˩", "↘"), ("˥", "→"), ("[ɻɹ]\u0329", "ɨ"))
HAN = regex.compile(r"\p{Han}+")


class ChineseReader:
    def read(self, text: str) -> list[Word]:
        words = []
        # Digits are still there when the front end is off.
        for run in HAN.finditer(text.translate(CHINESE_DIGITS)):
            start = run.start()
            for word in rjieba.cut(run[0]):
                syllables = lazy_pinyin(word, Style.TONE3, "ignore", neutral_tone_with_five=True)
                ipa = "".join("".join(pinyin_to_ipa(syllable)[0]) for syllable in syllables)
                words.append(Word(start, start + len(word), respell(ipa, SPELLING)))
                start += len(word)
        return words
