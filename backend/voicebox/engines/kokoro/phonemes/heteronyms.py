"""Chooses among the sounds of one spelling from the words around it.

A few hundred common words frame nearly every heteronym, so this needs no tagging model.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import dropwhile

import regex


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the my your his its our their every each another whose no any")
DETERMINERS = ARTICLES | _words(
    "her this these those some many much few several such one two three"
)
OBJECTS = DETERMINERS | _words("it them me him us you what everything something anything nothing")
PLURAL_SUBJECTS = _words("i you we they people who men women children")
SINGULAR_SUBJECTS = _words("he she it everyone nobody somebody someone")
AUXILIARIES = _words(
    "to can could will would shall should may might must do does did cannot can't couldn't won't"
    " wouldn't shouldn't mustn't don't doesn't didn't let's please"
)
HAVE = _words("have has had having haven't hasn't hadn't")
BE = _words(
    "am is are was were be been being isn't aren't wasn't weren't i'm it's that's he's she's feel"
    " feels felt seem seems seemed get gets got go goes going went"
)
DEGREES = _words("very so too quite how more most less as fairly pretty rather")
ADVERBS = _words("not never always often just also still already ever even only then all both now")
PREPOSITIONS = _words("of in on at by for from with without into about over under against through")
PARTICLES = _words("up down out off away back around")
JOINERS = _words("and or but")
FUNCTION_WORDS = (
    OBJECTS | AUXILIARIES | HAVE | BE | PREPOSITIONS | PARTICLES | JOINERS | _words("that than as")
)
ADJECTIVE = regex.compile(
    r"new|old|good|bad|great|big|small|long|short|high|low|strong|cold|hot|warm|fresh|first|last"
    r"|next|own|same|other|best|little|large|main|daily|human|\w{3,}(?:ful|ous|al|ive|ic|ble|ent|'s)"
)
PAST_TIMES = _words("yesterday ago last earlier once already")
PAST_VERBS = regex.compile(r"was|were|had|did|said|sat|went|took|came|saw|got|felt|\w{2,}[^e]ed")
HABITS = _words("every each always usually often never daily sometimes tomorrow")

# Senses that grammar cannot tell apart. In each pattern, * stands for the word in its phrase.
VARIANT_BY_COMPANY = {
    "bass": ((r"fish|caught|lake|river|striped|grilled|(?:sea|mouth) \*", "DEFAULT"), ("", "ADJ")),
    "bow": (
        (r"(?:t[ao]\w+ a|deep|low|final|ship's|port) \*|\* of the (?:ship|boat)|stern", "VERB"),
    ),
    "tear": ((r"(?:wear and|muscle) \*|\* in (?!\w+ eye)|\* (?:apart|open)", "VERB"),),
    "minute": (
        (r"\* (?:detail|amount|particle|quantit|trace|difference|change|crack)", "ADJ"),
        (r"(?:so|too|are|is|was|were) \*", "ADJ"),
        ("", "DEFAULT"),
    ),
    "live": (
        (r"long \*", "VERB"),
        (
            r"\* (?:music|shows?|broadcast|stream|perform|concert|audience|tv|tele|event|coverage"
            r"|band|wire|animal|bait|demo|chat|data|album|record|updates?|action|feed)",
            "DEFAULT",
        ),
    ),
    "close": (
        (r"\* (?:to|by|behind|enough|together|friend|call|look|range|attention)", "DEFAULT"),
        (r"(?:to a|the) \*(?:$| of)|(?:doors?|shops?|stores?|eyes|gates?) \*", "VERB"),
    ),
    "wind": ((r"\* (?:up|down)\b(?<!the wind \w+)", "VERB"),),
    "winds": ((r"\* (?:up|down|its way)\b(?<!the winds \w+)|(?:road|path|river) \*", "VERB"),),
    "wound": ((r"(?<!(?:a|the|his|her) )\* (?:up|down|a?round|through|its way|tight)", "VBD"),),
    "dove": ((r"(?<!(?:a|the) )\* (?:in|off|under|down|for|head)", "VERB"),),
    "used": (
        (r"\* to (?:it|them|this|that|the|\w+ing)\b", "VBD"),
        (r"(?<!\b(?:is|are|be|been|being|was|were) (?:\w+ )?)\* to\b", "VBD"),
        ("", "DEFAULT"),
    ),
    "that": ((r"\*$|\* (?:is|was|one|way|day|time|night)\b|(?:of|in|at|for|like) \*", "DT"),),
}  # fmt: skip
# Senses that the lexicon lacks. They sound the same in both accents.
SOUNDS_BY_COMPANY = {
    "lead": (
        r"\* (?:pipe|paint|poison|pencil|weight|bullet|acid|shot|level|exposure|is a \w* ?metal)"
        r"|(?:made of|heavy as|like|pencil|molten|contains?|of) \*(?:$| and| in)|(?:metal|toxic)",
        "lˈɛd",
    ),
    "row": (r"(?:ha[dsv]\w* a|blazing|furious|heated) \*(?! of)|\* (?:broke out|erupted)", "ɹˈW"),
    "resume": (r"\b(?:a|my|your|his|her|their|the) \*", "ɹˈɛzəmˌA"),
}


@dataclass(frozen=True)
class Context:
    """A word, and in lower case the others of its phrase and its sentence."""

    spelling: str
    before: list[str]
    after: list[str]
    sentence: list[str]
    opens_sentence: bool
    follows_name: bool

    @property
    def word(self) -> str:
        return self.spelling.lower()

    @property
    def governors(self) -> list[str]:
        """The two words before, nearest first, passing over adverbs."""
        return [*dropwhile(_is_adverb, reversed(self.before)), "", ""][:2]

    @property
    def next(self) -> str:
        return self.after[0] if self.after else ""

    def keeps_company(self, pattern: str) -> bool:
        phrase = " ".join([*self.before, self.word, *self.after])
        place = rf"(?<=^.{{{sum(len(word) + 1 for word in self.before)}}}){self.word}"
        return bool(regex.search(pattern.replace(r"\*", place), phrase))


def own_sounds(context: Context) -> str | None:
    pattern, sounds = SOUNDS_BY_COMPANY.get(context.word, ("", None))
    return sounds if sounds and context.keeps_company(pattern) else None


def choose_variant(context: Context, variants: Mapping[str, object]) -> str:
    """A key of the lexicon's entry. One that the entry lacks means its default."""
    if not variants:
        return "DEFAULT"
    if "None" in variants:
        return "DEFAULT" if context.after else "None"
    for pattern, variant in VARIANT_BY_COMPANY.get(context.word, ()):
        if context.keeps_company(pattern):
            return variant
    if "VBN" in variants:
        return "VBD" if _is_past(context) else "DEFAULT"
    return _part_of_speech(context, variants)


def _is_adverb(word: str) -> bool:
    return word in ADVERBS or (
        word.endswith("ly") and not ADJECTIVE.fullmatch(word) and word != "family"
    )


def _is_auxiliary(word: str) -> bool:
    return word in AUXILIARIES or word.endswith(("'ll", "'d"))


def _part_of_speech(context: Context, variants: Mapping[str, object]) -> str:
    previous, earlier = context.governors
    is_s_form = context.word.endswith("s") and not context.word.endswith("ss")
    takes_object = context.next in OBJECTS
    is_subject = previous in PLURAL_SUBJECTS or (previous in SINGULAR_SUBJECTS and context.after)
    if context.word.endswith(("ed", "ing")):
        return "ADJ" if previous in ARTICLES | DEGREES else "VERB"
    if previous in BE | DEGREES or previous.endswith("'re"):
        return "ADJ"
    if (_is_auxiliary(previous) and not is_s_form) or is_subject or earlier in ("let", "help"):
        return "VERB"
    if previous in DETERMINERS | PREPOSITIONS | HAVE or ADJECTIVE.fullmatch(previous):
        describes = context.next and context.next not in FUNCTION_WORDS
        return "ADJ" if describes and ("ADJ" in variants or context.word == "close") else "NOUN"
    if takes_object or (context.next in PARTICLES and earlier not in ARTICLES):
        return "VERB"
    is_plural = previous.endswith("s") and not previous.endswith(("ss", "us"))
    if is_s_form:
        has_subject = context.follows_name or (earlier in DETERMINERS and not is_plural)
        return "VERB" if has_subject and context.next not in BE | {"", "of"} else "NOUN"
    if is_plural or context.word == "live":
        return "VERB"
    if previous in JOINERS and any(map(_is_auxiliary, context.before[-3:])):
        return "VERB"
    return "NOUN" if earlier in ARTICLES or context.next in BE | {"of"} else "DEFAULT"


def _is_past(context: Context) -> bool:
    """For "read" and "wound"."""
    previous, earlier = context.governors
    if (
        previous in HAVE | BE
        or previous.endswith("'ve")
        or (earlier in HAVE and previous in OBJECTS | PLURAL_SUBJECTS)
    ):
        return True
    if not previous or previous in DETERMINERS or ADJECTIVE.fullmatch(previous):
        return False
    if _is_auxiliary(previous) or (_is_auxiliary(earlier) and earlier != "to") or earlier == "let":
        return False
    # In the present, a singular subject would make it "reads".
    if previous in SINGULAR_SUBJECTS or (context.follows_name and previous not in PLURAL_SUBJECTS):
        return True
    if context.word == "wound":
        return context.next in OBJECTS
    phrase = {*context.before, *context.after}
    if phrase & PAST_TIMES or phrase & HABITS:
        return bool(phrase & PAST_TIMES)
    if previous in JOINERS and any(map(_is_auxiliary, context.before)):
        return False
    is_singular_noun = (
        earlier in ARTICLES and not previous.endswith("s") and previous not in PLURAL_SUBJECTS
    )
    return is_singular_noun or any(
        w in PAST_TIMES or PAST_VERBS.fullmatch(w) for w in context.sentence
    )
