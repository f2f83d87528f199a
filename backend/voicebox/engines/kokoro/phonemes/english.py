"""English words in context: weak forms, letters and heteronyms."""

from itertools import pairwise

import regex

from voicebox.engines.kokoro.phonemes.dictionary import VOWELS, Dictionary
from voicebox.engines.kokoro.phonemes.heteronyms import Context, choose_variant, own_sounds
from voicebox.engines.kokoro.phonemes.words import Word
from voicebox.text.lexicon import LETTER_A

LETTERS = r"[\p{L}\p{M}]++"
# Digits and signs are still there when the front end is off.
TOKEN = regex.compile(
    rf"{LETTERS}(?:['’-]{LETTERS})*+(?:(?<=s)['’](?= \p{{Ll}}))?"
    r"|[$€£]?\p{N}++(?:[.,:]\d++)*+(?:st|nd|rd|th)?|[&%+=@]"
)
PHRASE_BREAK = regex.compile(r"[.,;:!?—…()]")
SENTENCE_BREAK = regex.compile(r"[.!?]")
FIRST_VOWEL = regex.compile(f"(?=[{VOWELS}])")
# Before a consonant, before a vowel, and at the end of a phrase.
WEAK_FORMS = {
    "a": ("ɐ", "ɐ", "ˈA"),
    "an": ("ɐn", "ɐn", "ɐn"),
    "am": ("ɐm", "ɐm", None),
    "in": ("ɪn", "ɪn", "ˈɪn"),
    "the": ("ðə", "ði", "ðə"),
    "to": ("tə", "tʊ", None),
    "i": ("ˌI", "ˌI", "ˈI"),
}


class EnglishReader:
    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary = dictionary

    def read(self, text: str) -> list[Word]:
        tokens = list(TOKEN.finditer(text))
        spellings = [token[0].replace("’", "'").rstrip("'") for token in tokens]
        gaps = [text[a.end() : b.start()] for a, b in pairwise(tokens)]
        contexts = _contexts(spellings, gaps)
        words: list[Word] = []
        following = ""
        # Backwards, since a weak form depends on the sound that follows.
        for token, context in reversed(list(zip(tokens, contexts, strict=True))):
            if LETTER_A.match(text, token.start()):
                following = "ˈA"
            else:
                following = self._sounds(context, following if context.after else "")
            words.append(Word(*token.span(), following))
        return words[::-1]

    def _sounds(self, context: Context, following: str) -> str:
        spelling, word = context.spelling, context.word
        if word in WEAK_FORMS and (len(word) == 1 or not spelling.isupper()):
            position = following.lstrip("ˈˌ")[:1] in VOWELS if following else 2
            if weak := WEAK_FORMS[word][position]:
                return weak
        if own := own_sounds(context):
            return own
        # "Polish the floor": a sentence's first capital says nothing about the word.
        key = word if context.opens_sentence and spelling.istitle() and len(word) > 1 else spelling
        variants = self._dictionary.variants(key)
        sounds = self._dictionary.sounds(key, choose_variant(context, variants))
        # The model learned a light stress on every capitalised word.
        if spelling[0].isupper() and not {"ˈ", "ˌ"} & set(sounds):
            return FIRST_VOWEL.sub("ˌ", sounds, count=1)
        return sounds


def _contexts(spellings: list[str], gaps: list[str]) -> list[Context]:
    contexts: list[Context] = []
    for sentence in _runs(range(len(spellings)), gaps, SENTENCE_BREAK):
        all_words = [spellings[index].lower() for index in sentence]
        for phrase in _runs(sentence, gaps, PHRASE_BREAK):
            words = [spellings[index].lower() for index in phrase]
            contexts += (
                Context(
                    spelling=spellings[index],
                    before=words[:place],
                    after=words[place + 1 :],
                    sentence=all_words,
                    opens_sentence=index == sentence[0],
                    follows_name=place > 0 and spellings[index - 1].istitle(),
                )
                for place, index in enumerate(phrase)
            )
    return contexts


def _runs(indices: range, gaps: list[str], breaks: regex.Pattern[str]) -> list[range]:
    starts = [index for index in indices[1:] if breaks.search(gaps[index - 1])]
    edges = [indices.start, *starts, indices.stop]
    return [range(start, stop) for start, stop in pairwise(edges)]
