import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicebox.engines.kokoro.phonemes.readers import Readers
from voicebox.engines.kokoro.phonemes.words import line_of

ALPHABET = frozenset(map(chr, range(32, 0x2200))) - {"\u032f", "-"}


@pytest.fixture(scope="module")
def readers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "sudachidict_core", None)  # The executable leaves it out.
        yield Readers()


def symbols(readers, text, accent="a"):
    return line_of(text, readers.of(accent).read(text), ALPHABET).symbols


@pytest.mark.parametrize(
    ("text", "american", "british"),
    [
        ("Hello, Jane!", "həlˈO, ʤˈAn!", "həlˈQ, ʤˈAn!"),
        ("(Church)... water?", "(ʧˈɜɹʧ)… wˈɔTəɹ?", "(ʧˈɜːʧ)… wˈɔːtə?"),
        ('"Brown’s apple."', "“bɹˈWnz ˈæpᵊl.”", "“bɹˈWnz ˈapᵊl.”"),
        ("the egg, the U S A", "ði ˈɛɡ, ðə jˈu ˈɛs ˈA", "ði ˈɛɡ, ðə jˈuː ˈɛs ˈA"),
        ("A zorblat", "ɐ zˈɔɹblæt", "ɐ zˈɔːblat"),
        ("2.5", "tˈu pYnt fˈIv", "tˈuː pYnt fˈIv"),
    ],
)
def test_each_accent_has_its_own_symbols_and_keeps_punctuation(readers, text, american, british):
    assert [symbols(readers, text, accent) for accent in "ab"] == [american, british]


HETERONYMS = {
    ("read", "ɹid", "ɹɛd"): (
        "I read the news each morning|Please read it|Did you read it?|They will never read it",
        "Yesterday I read it twice|She read the letter|I have read it|It was read aloud",
    ),
    ("live", "lɪv", "lIv"): (
        "We live beside a hall|Where do you live?|Fish live in water|Long live the king",
        "A hall with live music|The show is live|We listen to live music|A live wire",
    ),
    ("lives", "lɪvz", "lIvz"): (
        "She lives here|My aunt lives in Rome",
        "Their lives changed|It saves lives",
    ),
    ("record", "ɹəkɔɹd", "ɹɛkəɹd"): (
        "What you record|Record the call|I want to record a song",
        "Keep a record of it|She broke the world record",
    ),
    ("wind", "wInd", "wɪnd"): ("Wind the clock|We wind down", "The wind blew|A strong wind"),
    ("lead", "lid", "lɛd"): ("Lead the way|They lead", "A lead pipe|It is made of lead"),
    ("tear", "tɛɹ", "tɪɹ"): (
        "Don't tear the page|A tear in my coat",
        "A tear ran down|A tear in her eye",
    ),
    ("close", "klOz", "klOs"): (
        "Close the door|Shops close at five",
        "Stay close to me|A close call",
    ),
    ("use", "juz", "jus"): ("Use it|We use glue", "What is the use|It is of no use"),
    ("used", "juzd", "just"): (
        "I used a pen|It is used to cut wood",
        "We used to swim|I am used to it",
    ),
    ("wound", "wWnd", "wund"): ("He wound the clock|It wound down", "The wound healed"),
    ("minute", "mInut", "mɪnət"): ("In minute detail", "Wait a minute|The minute hand"),
    ("present", "pɹizɛnt", "pɹɛzᵊnt"): (
        "We present the award",
        "A birthday present|All were present",
    ),
    ("object", "əbʤɛkt", "ɑbʤəkt"): ("I object", "A heavy object"),
    ("desert", "dəzɜɹt", "dɛzəɹt"): ("They desert their posts", "In the desert"),
    ("content", "kəntɛnt", "kɑntɛnt"): ("She is content", "The content of it"),
    ("bass", "bAs", "bæs"): ("He plays bass", "We caught a bass"),
    ("bow", "bW", "bO"): ("Take a bow|They bow to her", "A bow and arrow"),
    ("dove", "dOv", "dʌv"): ("She dove into the pool", "A white dove"),
}


@pytest.mark.parametrize("key", HETERONYMS, ids=lambda key: key[0])
def test_heteronyms(readers, key):
    word, *sounds = key
    for expected, texts in zip(sounds, HETERONYMS[key], strict=True):
        for text in texts.split("|"):
            (said,) = (
                w for w in readers.of("a").read(text) if text[w.start : w.end].lower() == word
            )
            assert said.sounds.replace("ˈ", "").replace("ˌ", "") == expected, text


def test_both_senses_in_one_sentence(readers):
    said = symbols(readers, "I read the news each morning, and yesterday I read it twice.")
    assert said.index("ɹˈid") < said.index("ɹˈɛd")


@pytest.mark.parametrize(
    ("accent", "text", "expected"),
    [
        ("e", "¿Hay chicos?", "ˈI ʧˈikos?"),
        ("f", "les amis", "lez amˈi"),
        ("i", "la stessa pizza", "la stˈeSa pˈiʦːa"),
        ("p", "vou, tia", "vˈow, ʧˈiæ"),
        ("h", "घर।", "ɡʰˈʌɾ."),
        ("j", "「東京」で買った！", "“toːkʲoː” de kaʔta!"),
        ("j", "騸馬", "semba"),
        ("j", "億2 万", "okɯ ɲi maɴ"),
        ("h", "लड़का", "lˈʌrkˌaː"),
        ("z", "你好，OK世界。", "ni↓xau↓, ˌOkˈA ʂɨ↘ʨje↘."),
    ],
)
def test_the_other_languages(readers, accent, text, expected):
    assert symbols(readers, text, accent) == expected


@pytest.mark.parametrize("accent", "abefhijpz")
@given(text=st.text("aAis'-.,!( 19é字々〇のッーंघπ", max_size=30))
def test_any_text_gives_words_in_order(readers, accent, text):
    words = readers.of(accent).read(text)
    edges = [edge for word in words for edge in (word.start, word.end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)


@pytest.mark.parametrize("unit", ["7", "777 ", "7.7", "7-", "7/", "77,", "w7"])
def test_dense_text_overflows_none_of_espeaks_buffers(readers, unit):
    text = unit * (300 // len(unit))
    assert symbols(readers, text).count("sˈɛvən") == text.count("7")
