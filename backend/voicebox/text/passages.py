"""The front end: from a text as people write it to stretches of words to say, with their pauses."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from voicebox.text.blocks import Block, Kind, blocks, plain_blocks
from voicebox.text.clean import clean
from voicebox.text.markup import MARKUP
from voicebox.text.respell import Entry, Respeller
from voicebox.text.rules.languages import rules_for
from voicebox.text.sentences import is_speakable
from voicebox.text.tags import between_pauses, keep_sounds
from voicebox.text.traced import Rewrite, Traced

# On top of the pause that an engine leaves after any sentence.
PAUSE_SECONDS = {Kind.HEADING: 0.7, Kind.PARAGRAPH: 0.45, Kind.ITEM: 0.25, Kind.RULE: 1.0}
SPACING: tuple[Rewrite, ...] = (
    (regex.compile(r"\s{2,}+|[^\S ]"), " "),
    (regex.compile(r" (?=[,.](?!\w))"), ""),
)
# The rules take a long paragraph a part at a time, so that its first words need not wait.
PART_CHARS = 2000
PART_ENDS = (
    regex.compile(r"(?<=\p{Ll}{6}[.!?]\W?) (?=\W?\p{Lu})|(?<=[。！？।])(?![」』\"])"),
    regex.compile(r"(?<=\p{L}{4}\W?) (?=\p{Ll}{2})| (?=\S{200})|(?<=[，、])"),
)


@dataclass(frozen=True)
class Reading:
    """How to read a text."""

    language: str
    normalize: bool = True
    sound_tags: Collection[str] = ()
    dictionary: Sequence[Entry] = ()


@dataclass(frozen=True)
class Pause:
    seconds: float = 0
    # Asked for by a tag. It takes the place of the engine's own pause, and of a natural one.
    exact: bool = False

    def then(self, other: "Pause") -> "Pause":
        if self.exact and other.exact:
            return Pause(self.seconds + other.seconds, exact=True)
        return max(self, other, key=lambda pause: (pause.exact, pause.seconds))


@dataclass(frozen=True)
class Passage:
    written: Traced  # Without markup and tags, as a subtitle shows it.
    spoken: Traced
    heading: bool
    before: Pause = Pause()
    after: Pause = Pause()


def passages(source: str, reading: Reading) -> Iterator[Passage]:
    """Only what has something to speak. A passage's `before` is its predecessor's `after`."""
    held: Passage | None = None
    pause = Pause()
    for item in _passages_and_pauses(source, reading):
        if isinstance(item, Pause):
            if held or item.exact:
                pause = pause.then(item)
        elif is_speakable(item.spoken.text):
            if held:
                yield replace(held, after=pause)
            held, pause = replace(item, before=pause), Pause()
    if held:
        yield replace(held, after=pause if pause.exact else Pause())


def _passages_and_pauses(source: str, reading: Reading) -> Iterator[Passage | Pause]:
    respell = Respeller(reading.dictionary)
    rules = rules_for(reading.language) if reading.normalize else ()
    for block in (blocks if reading.normalize else plain_blocks)(clean(source)):
        heading = block.kind is Kind.HEADING
        if heading:
            yield Pause(PAUSE_SECONDS[Kind.RULE])
        for stretch, seconds in between_pauses(_visible(block, reading)):
            for written in _parts(stretch.rewrite(SPACING).strip()):
                spoken = respell(written).rewrite(rules).rewrite(SPACING).strip()
                yield Passage(written, spoken, heading)
            if seconds is not None:
                yield Pause(seconds, exact=True)
        yield Pause(PAUSE_SECONDS[block.kind])


def _visible(block: Block, reading: Reading) -> Traced:
    text = block.text.rewrite(MARKUP) if reading.normalize else block.text
    return keep_sounds(text, reading.sound_tags)


def _parts(text: Traced) -> Iterator[Traced]:
    start = 0
    while start < len(text):
        ends = (
            pattern.search(text.text, start + PART_CHARS, start + 2 * PART_CHARS)
            for pattern in PART_ENDS
        )
        found = next(filter(None, ends), None)
        end = found.end() if found else _next_space(text.text, start + 2 * PART_CHARS)
        yield text[start:end].strip()
        start = end


def _next_space(text: str, start: int) -> int:
    return text.find(" ", start) + 1 or len(text)


def spoken_form(text: str, language: str) -> str:
    return " ".join(passage.spoken.text for passage in passages(text, Reading(language)))
