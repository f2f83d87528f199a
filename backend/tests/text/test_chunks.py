import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import shared
from voicebox.text.chunks import Sizing, chunks
from voicebox.text.pace import letter_costs
from voicebox.text.passages import Reading, passages

words = st.text("abcé字", min_size=1, max_size=12)
gaps = st.sampled_from(
    [
        " ",
        ". ",
        ", ",
        "\n",
        "\r\n\r\n",
        "? ",
        "。",
        " — ",
        " [clear throat] ",
        "\n- ",
        " **",
        "\n# ",
    ]
)
prose = st.lists(st.tuples(words, gaps).map("".join), max_size=80).map("".join)
sizings = st.builds(Sizing, st.integers(20, 120), st.just("en"), st.booleans(), st.booleans())
ample_sizings = st.builds(Sizing, st.integers(100, 250), live=st.booleans(), shortest=st.just(20))
sizings |= ample_sizings
fragments = st.sampled_from(
    [*"aZ019 .,:/-–$%°'\"[]()*_#<>|&\n\0é字²½٣", "Mr. ", "1st", "km", "IV", "p.m.", "May ", "www."]
)


def split(text, sizing, language="en", **reading):
    return list(chunks(passages(text, Reading(language, **reading)), sizing))


def spoken(text, sizing, **reading):
    return [chunk.spoken.text for chunk in split(text, sizing, **reading)]


def letters(text):
    return [character for character in text if character.isalnum()]


@given(prose, sizings)
def test_no_word_or_tag_is_lost_cut_doubled_or_reordered(text, sizing):
    pieces = spoken(text, sizing, sound_tags=["clear throat"])
    assert all(len(p) <= sizing.limit and p.count("[") == p.count("]") for p in pieces)
    assert re.findall(r"\w+", " ".join(pieces)) == re.findall(r"\w+", text)


@given(st.text("ab1 .,[]\n\0"), sizings)
def test_with_the_front_end_off_any_text_keeps_its_letters_within_the_limit(text, sizing):
    pieces = spoken(text * 20, sizing, normalize=False)
    assert all(0 < len(piece) <= sizing.limit for piece in pieces)
    assert letters("".join(pieces)) == letters(text * 20)


@given(
    st.lists(fragments, max_size=60).map("".join),
    sizings,
    st.sampled_from("en es de fr zh ja".split()),
)
def test_chunks_hold_all_that_is_spoken_and_point_forwards_into_the_source(text, sizing, language):
    whole = list(passages(text, Reading(language)))
    pieces = split(text, sizing, language)
    for side in ("spoken", "written"):
        expected = "".join(getattr(passage, side).text for passage in whole)
        assert letters("".join(getattr(chunk, side).text for chunk in pieces)) == letters(expected)
    assert all(0 < len(chunk.spoken) <= sizing.limit for chunk in pieces)
    origins = [tuple(origin) for chunk in pieces for origin in chunk.spoken.origins]
    assert [start for start, _ in origins] == sorted(start for start, _ in origins)
    assert all(0 <= start < end <= len(text) for start, end in origins)
    if language == "en":
        assert not re.search(r"\d", "".join(chunk.spoken.text for chunk in pieces))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It rained. We left, at last, for home.", ["It rained.", "We left, at last, for home."]),
        ("We left at last, and went back home", ["We left at last,", "and went back home"]),
        ("Then we saw Dr. Brown, the vet.", ["Then we saw Doctor Brown,", "the vet."]),
        (
            "The old mill by the sea and its big wheel",
            ["The old mill by the sea", "and its big wheel"],
        ),
        (
            "The big old kettle was $18.40",
            ["The big old kettle was", "eighteen dollars and forty", "cents"],
        ),
        ("Title\r\n\r\n* * *\r\n\r\nOne\r\nline", ["Title", "One line"]),
        ("\ufeffsoft\u00adly cafe\u0301\0now", ["softly café now"]),
    ],
)
def test_where_it_cuts(text, expected):
    assert spoken(text, Sizing(30)) == expected


def test_a_stream_starts_with_a_little_and_grows_no_faster_than_it_can_be_made():
    text = "When the tide turned at last, the boats went out to the banks, one by one. " * 20
    lengths = [len(piece) for piece in spoken(text, Sizing(300, live=True))]
    assert lengths[0] <= 60 and lengths[-2] > 200
    assert all(length <= 40 + 2 * sum(lengths[:i]) for i, length in enumerate(lengths) if i)
    assert spoken("Hello there. How are you?", Sizing(300, live=True))[0] == "Hello there."


@given(
    st.lists(st.tuples(words | st.just("1987"), st.sampled_from([" ", ". A", ", "]))), ample_sizings
)
def test_an_engine_that_babbles_gets_no_fragment_and_nothing_too_long_to_say(parts, sizing):
    pieces = spoken("".join(map("".join, parts)) * 5, sizing, normalize=False)
    costs = [sum(letter_costs(piece)) for piece in pieces]
    assert all(cost <= sizing.limit for cost in costs)
    assert len(costs) < 2 or min(costs) >= sizing.shortest - 1  # Less the space after it.


def test_such_an_engine_streams_whole_sentences():
    sentence = "When the tide turned at last, the boats went out to the banks, one by one."
    pieces = spoken(f"No. {sentence} " * 9 + "Yes.", Sizing(250, live=True, shortest=20))
    assert pieces[0] == f"No. {sentence}" and len(pieces[-2]) > 200
    assert all(piece.endswith(".") for piece in pieces)
    for live, count in ((True, 9), (False, 3)):
        assert len(spoken(f"{sentence} " * 9, Sizing(250, "en", True, live, shortest=20))) == count


def test_chinese_is_cut_by_its_own_marks_and_measure():
    pieces = spoken("今天天气很好，我们一起去公园散步吧。" * 20, Sizing(300, "zh"), language="zh")
    assert len(pieces) == 4 and all(piece.endswith("。") for piece in pieces)


def test_a_real_chapter_keeps_every_word_however_it_is_wrapped():
    text = shared("text/chapter.txt").read_bytes().decode()
    pieces = spoken(text, Sizing(300))
    expected = "".join(letters(text.replace("CHAPTER I.", "CHAPTER one."))).lower()
    assert "".join(letters("".join(pieces))).lower() == expected
    unwrapped = re.sub(r"(?<=\S)\r\n(?=\S)", " ", text).replace("\r", "")
    assert spoken(unwrapped, Sizing(300)) == pieces
    assert len(spoken(" ".join(text.split()), Sizing(300))) < len(pieces)
