import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import shared
from voicebox.text.split import split_text

words = st.text("abcé字9", min_size=1, max_size=12)
gaps = st.sampled_from([" ", ". ", ", ", "\n", "\r\n\r\n", "? ", "。", " — ", " [clear throat] "])
limits = st.integers(20, 120)


def letters(text):
    return [character for character in text if character.isalnum()]


@given(st.lists(st.tuples(words, gaps).map("".join), max_size=80).map("".join), limits)
def test_no_word_or_tag_is_lost_cut_doubled_or_reordered(text, limit):
    chunks = split_text(text, limit)
    assert all(len(chunk) <= limit and chunk.count("[") == chunk.count("]") for chunk in chunks)

    def whole_words(text):
        return "".join(c if c.isalnum() else " " for c in text).split()

    assert whole_words(" ".join(chunks)) == whole_words(text)


@given(st.text("ab1 .,[]\n\0"), limits)
def test_any_text_keeps_its_letters_within_the_limit(text, limit):
    chunks = split_text(text * 20, limit)
    assert all(0 < len(chunk) <= limit for chunk in chunks)
    assert letters("".join(chunks)) == letters(text * 20)


@pytest.mark.parametrize(
    ("text", "chunks"),
    [
        ("It rained. We left, at last, for home.", ["It rained.", "We left, at last, for home."]),
        ("We left at last, and went back home", ["We left at last,", "and went back home"]),
        ("Then we saw Dr. Brown, the new vet.", ["Then we saw Dr. Brown,", "the new vet."]),
        ("Title\r\n\r\n* * *\r\n\r\nOne\r\nline", ["Title", "One line"]),
        ("\ufeffsoft\u00adly cafe\u0301\0now", ["softly café now"]),
    ],
)
def test_where_it_cuts(text, chunks):
    assert split_text(text, 30) == chunks


def test_a_real_chapter_keeps_every_letter():
    text = shared("text/chapter.txt").read_bytes().decode()
    assert letters("".join(split_text(text, 300))) == letters(text)
