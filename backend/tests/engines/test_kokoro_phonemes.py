import pytest

from voicebox.engines.kokoro.phonemes import phonemize
from voicebox.text.espeak import Espeak


@pytest.fixture(scope="module")
def espeak():
    return Espeak()


@pytest.mark.parametrize(
    ("text", "american", "british"),
    [
        ("Hello, Jane!", "həlˈO, ʤˈAn!", "həlˈQ, ʤˈAn!"),
        ("(Church)... water?", "(ʧˈɜɹʧ)… wˈɔTəɹ?", "(ʧˈɜːʧ)… wˈɔːtə?"),
        ("Dr. Brown’s apple.", "dˈɑktəɹ bɹˈWnz ˈæpᵊl.", "dˈɒktə bɹˈWnz ˈapᵊl."),
        ("2.5", "tˈu pYnt fˈIv", "tˈuː pYnt fˈIv"),
    ],
)
def test_each_accent_has_its_own_symbols_and_keeps_punctuation(espeak, text, american, british):
    assert [phonemize(espeak, text, accent) for accent in "ab"] == [american, british]


@pytest.mark.parametrize("unit", ["7", "777 ", "7.7", "7-", "7/", "77,", "w7"])
def test_dense_text_overflows_none_of_espeaks_buffers(espeak, unit):
    text = unit * (300 // len(unit))
    assert phonemize(espeak, text, "a").count("sˈɛvən") == text.count("7")
