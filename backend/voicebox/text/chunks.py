"""Cuts passages into the chunks that an engine says in one go."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from voicebox.text.pace import SYLLABLE_LETTERS, letter_costs
from voicebox.text.passages import Passage, Pause
from voicebox.text.sentences import Boundary, is_speakable, next_cut
from voicebox.text.traced import Traced

# A listener waits for the whole first chunk, and each later one must be made while those before
# it play. These sizes keep ahead of playback on an engine that runs at three times real time.
LIVE_CHARS, LIVE_GROWTH = 40, 2
FIRST_LIVE_CHARS = 60  # If no clause ends sooner.
DENSE_LANGUAGES = ("zh", "ja", "ko")


@dataclass(frozen=True)
class Sizing:
    limit: int
    language: str = "en"
    one_sentence: bool = False
    live: bool = False
    shortest: int = 0  # With one, sentences stay whole, and both sizes are by `letter_costs`.


@dataclass(frozen=True)
class Chunk:
    written: Traced
    spoken: Traced
    boundary: Boundary
    before: Pause
    after: Pause
    heading: str | None  # On the first chunk of one.


def chunks(passages: Iterable[Passage], sizing: Sizing) -> Iterator[Chunk]:
    said = 0
    for passage in passages:
        pieces: list[tuple[Traced, Boundary]] = []
        start = 0
        while start < len(passage.spoken):
            end, boundary = _sized_cut(passage.spoken, start, sizing, said)
            if is_speakable((piece := passage.spoken[start:end].strip()).text):
                pieces.append((piece, boundary))
                said += len(piece)
            start = end
        yield from _chunks_of(passage, pieces)


def _sized_cut(spoken: Traced, start: int, sizing: Sizing, said: int) -> tuple[int, Boundary]:
    if sizing.shortest:
        costs = accumulate(letter_costs(spoken.text[start : start + sizing.limit]))
        fitting = sum(cost <= sizing.limit for cost in costs)
        one_sentence = sizing.live and (sizing.one_sentence or said < sizing.limit)
        return _next_cut(spoken, start, fitting, one_sentence, sizing)
    density = SYLLABLE_LETTERS if sizing.language in DENSE_LANGUAGES else 1

    def within(chars: int, one_sentence: bool) -> tuple[int, Boundary]:
        wish = min(chars, sizing.limit) // density
        return _next_cut(spoken, start, wish, one_sentence, sizing)

    if not sizing.live:
        return within(sizing.limit, sizing.one_sentence)
    if said:
        return within(LIVE_CHARS + LIVE_GROWTH * said * density, sizing.one_sentence)
    end, boundary = within(LIVE_CHARS, one_sentence=True)
    return (
        within(FIRST_LIVE_CHARS, one_sentence=True)
        if boundary is Boundary.WORD
        else (end, boundary)
    )


def _next_cut(
    spoken: Traced, start: int, wish: int, one_sentence: bool, sizing: Sizing
) -> tuple[int, Boundary]:
    def is_between_written_words(end: int) -> bool:
        """Not so inside "twelve dollars and five cents"."""
        return end >= len(spoken) or spoken.origins[end - 1, 0] != spoken.origins[end, 0]

    def is_welcome(end: int) -> bool:
        sides = spoken.text[start:end], spoken.text[end : end + sizing.shortest]
        is_ample = (not side or sum(letter_costs(side)) >= sizing.shortest for side in sides)
        return is_between_written_words(end) and (not sizing.shortest or all(is_ample))

    limit = wish if sizing.shortest else sizing.limit
    end, boundary = next_cut(spoken.text, start, wish, one_sentence, is_welcome)
    # Only the engine's own limit is a reason to cut through a word.
    if spoken.text[end - 1 : end + 1].isalnum() and spoken.text[end - 1].isascii():
        space = spoken.text.find(" ", end, start + limit + 1)
        end = space + 1 if space >= 0 else min(len(spoken), start + limit)
    return end, boundary


def _chunks_of(passage: Passage, pieces: list[tuple[Traced, Boundary]]) -> Iterator[Chunk]:
    later_starts = [passage.written.index_of(piece.origin(0, 1)[0]) for piece, _ in pieces[1:]]
    edges = [0, *later_starts, len(passage.written)]
    for index, (piece, boundary) in enumerate(pieces):
        first, last = index == 0, index == len(pieces) - 1
        yield Chunk(
            passage.written[edges[index] : edges[index + 1]],
            piece,
            Boundary.SENTENCE if last else boundary,
            passage.before if first else Pause(),
            passage.after if last else Pause(),
            passage.written.text if first and passage.heading else None,
        )
