import json
from pathlib import Path

import pytest

from support import plain_words, shared
from voicebox.library.pronunciations import PronunciationDraft as Entry
from voicebox.text.passages import Pause, Reading, passages

LINES = Path(__file__).with_name("english_cases.txt").read_text("utf-8").splitlines()


def read(text, language="en", **reading):
    return list(passages(text, Reading(language, **reading)))


def spoken(text, language="en", **reading):
    return " | ".join(passage.spoken.text for passage in read(text, language, **reading))


def test_the_shared_cases():
    for line in shared("text/cases.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        assert plain_words(spoken(case["text"])) in (case["spoken"] or [""]), case["text"]


@pytest.mark.parametrize("line", [line for line in LINES if " => " in line and line[0] != "#"])
def test_english(line):
    text, expected = line.split(" => ")
    assert spoken(text) == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "es",
            "El Sr. Gil pagó 1.200,50 €",
            "El señor Gil pagó mil doscientos euros con cincuenta céntimos",
        ),
        ("es", "21 km el 3/4/2020", "veintiún kilómetros el tres de abril de dos mil veinte"),
        (
            "fr",
            "le 1er à 21h30, 3,5 %",
            "le premier à vingt et une heures trente, trois virgule cinq pour cent",
        ),
        ("es", "1.000.000 €", "un millón de euros"),
        ("es", "2.500.000 €", "dos millones quinientos mil euros"),
        ("fr", "2 000 000 €", "deux millions d'euros"),
        ("it", "3.000.000.000 km", "tre miliardi di chilometri"),
        ("pt", "2.000.000 €", "dois milhões de euros"),
        ("de", "am 3. Mai z. B. 1 €", "am dritten Mai zum Beispiel ein Euro"),
        ("it", "**21 €** alle 9:15 🙂", "ventuno euro alle nove e quindici"),
        ("pt", "R$ 25,90", "vinte e cinco reais e noventa centavos"),
        ("pt", "1:00, 2:00, 0º", "uma hora, duas horas, zero º"),
        ("zh", "2024年涨了35%，买了2个\n苹果", "二零二四年涨了百分之三十五，买了两个苹果"),
        ("ja", "¥1,200で5km", "1,200円で5キロメートル"),
        ("hi", "₹250 और 25%", "250 रुपये और 25 प्रतिशत"),
        ("pl", "Dr. Nowak ma $5, 2 km & USB, No. 8", "Dr. Nowak ma $5, 2 km & USB, No. 8"),
    ],
)
def test_other_languages_get_their_own_rules_or_none(language, text, expected):
    assert spoken(text, language) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Title #\nBody", "Title | Body"),
        ("Title\n=====\n> a **quote**\n> goes on", "Title | a quote goes on"),
        ("- [x] one\n  more\n* two\n1. three\n2) four", "one more | two | one. three | two. four"),
        ("| a | b |\n|---|:-:|\n| c | d |", "a, b | c, d"),
        ("```py\n# not a title\ngo\n```\nAfter", "not a title | go | After"),
        (
            "The total that we reached was\n42. It stayed.",
            "The total that we reached was forty two. It stayed.",
        ),
        ("a half-\nbuilt shed", "a half-built shed"),
        ("\x1b[1;32mgreen\x1b[0m", "green"),
        ("Milk\nEggs", "Milk | Eggs"),
    ],
)
def test_layout(text, expected):
    assert spoken(text) == expected


def test_headings_are_markdowns_or_a_books():
    text = "CHAPTER II. Tea\n\nPart one of it was dull.\n\n## Notes\n\nEpilogue\n\nIt ended."
    assert [passage.heading for passage in read(text)] == [True, False, True, True, False]


def test_natural_pauses_rank_and_a_tag_takes_their_place():
    heading, item, _, paragraph, tagged, last = read("# A\n- b\n- c\n\nd\n\ne [pause:0.1s]\n\nf")
    assert heading.after.seconds > paragraph.after.seconds > item.after.seconds > 0
    assert (heading.before, tagged.after, last.after) == (Pause(), Pause(0.1, True), Pause())


@pytest.mark.parametrize(
    ("tags", "seconds"),
    [
        ("[pause:1.5s]", 1.5),
        ("[PAUSE: 250 ms]", 0.25),
        ("[pause 2]", 2),
        ('<break time="500ms"/>', 0.5),
        ("<break\ntime=“2s” />", 2),
        ("<break strength='weak'></break>", 0.25),
        ("[pause:1s] 🙂 [pause:2s]", 3),
    ],
)
def test_pause_tags(tags, seconds):
    for normalize in (True, False):
        first, second = read(f"in{tags}out", normalize=normalize)
        assert (first.spoken.text, second.spoken.text) == ("in", "out")
        assert first.after == second.before == Pause(seconds, exact=True)


def test_sound_tags_reach_only_an_engine_that_knows_them():
    text = "[Laughs] Fine [sigh]. [the van]"
    assert spoken(text) == "Fine. [the van]"
    assert spoken(text, sound_tags=["laugh"]) == "[laugh] Fine. [the van]"


def test_switched_off_it_reads_the_text_as_typed():
    assert spoken("# Dr. No\npaid **$5**", normalize=False) == "# Dr. No paid **$5**"


def test_the_dictionary_takes_whole_words_the_longest_first_in_one_pass():
    dictionary = [
        Entry(word="SQL", spoken="sequel"),
        Entry(word="SQL Server", spoken="SQL 2"),
        Entry(word="US", spoken="States", match_case=True),
        Entry(word="C++", spoken=r"see \1"),
        Entry(word="O’Hea", spoken="oh hay"),
        Entry(word="東京", spoken="とうけい"),
    ]
    text = "Sql's sqlite, SQL  Server, us US, C++ O'Hea 新東京駅"
    expected = r"sequel's sqlite, SQL 2, us States, see \1 oh hay 新とうけい駅"
    assert spoken(text, "pl", dictionary=dictionary) == expected


def test_the_dictionary_knows_a_dotted_capital_i():
    dictionary = [Entry(word="İzmir", spoken="x")]
    assert spoken("İzmir, İZMİR, izmir", "tr", dictionary=dictionary) == "x, x, x"
