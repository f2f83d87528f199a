import re

from voicebox.text.chunks import Sizing, chunks
from voicebox.text.passages import Reading, passages
from voicebox.text.subtitles import subtitles
from voicebox.text.timings import locate
from voicebox.utterance import WordTime


def timed(text, **reading):
    """At a quarter of a second for each spoken word."""
    timings, said = [], 0
    for chunk in chunks(passages(text, Reading("en", **reading)), Sizing(300)):
        spans = [word.span() for word in re.finditer(r"\S+", chunk.spoken.text)]
        words = [WordTime(*span, i / 4, (i + 1) / 4) for i, span in enumerate(spans, start=said)]
        timings += locate(text, chunk, words)
        said += len(spans)
    return timings


def test_timings_point_at_the_words_as_they_were_written():
    text = "## 🎂 Cake\r\n\r\n“It’s **$18.40**,” [laugh] said [Dr. Wu](http://a.b)."
    timings = timed(text)
    assert [t.text for t in timings] == ["Cake", "It’s", "$18.40", "said", "Dr.", "Wu"]
    assert all(text[t.char_start : t.char_end] == t.text for t in timings)
    assert (timings[2].start, timings[2].end) == (0.5, 1.75)


def test_cues_show_the_written_words_without_markup():
    timings = timed("# Tea\nIt costs **$2**. [pause:1s] (Is 1 < 2?) Yes.")
    assert "".join(subtitles(timings, "srt")) == (
        "1\n00:00:00,000 --> 00:00:00,250\nTea\n\n"
        "2\n00:00:00,250 --> 00:00:01,250\nIt costs $2.\n\n"
        "3\n00:00:01,250 --> 00:00:02,500\n(Is 1 < 2?)\n\n"
        "4\n00:00:02,500 --> 00:00:02,750\nYes.\n\n"
    )


def test_text_cannot_pass_for_markup_or_a_cue():
    timings = timed("<i>a</i> --> b & c", normalize=False)
    assert "".join(subtitles(timings, "vtt")).endswith("&lt;i&gt;a&lt;/i&gt; --&gt; b &amp; c\n\n")
    assert "".join(subtitles(timings, "srt")).count("-->") == 1


def test_a_long_sentence_is_cut_into_cues_of_two_lines():
    text = " ".join(["harbour", "and", "lighthouse"] * 30)
    cues = [cue.splitlines()[2:-1] for cue in subtitles(timed(text), "srt")]
    assert all(len(cue) <= 2 and max(map(len, cue)) <= 42 for cue in cues)
    assert " ".join(line for cue in cues for line in cue) == text
