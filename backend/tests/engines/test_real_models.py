"""What every real engine must do, through the server."""

import pytest

from support import installed, read_wav
from voicebox.audio.loudness import TARGET_LUFS, measure_loudness
from voicebox.models.catalogue import KOKORO, PIPER

TEXT = "The ferry leaves at dawn."


@pytest.fixture(params=[KOKORO, PIPER], ids=lambda engine: engine.name)
def profile_id(request, api):
    installed(request.param)
    return api.preset(request.param.name, request.param.default_preset)


def test_a_seed_repeats_a_take_even_after_a_cancel(api, profile_id):
    take = api.speak(profile_id, TEXT, seed=5)
    audio = read_wav(take)
    assert 1 < audio.seconds < 3
    assert measure_loudness(audio) == pytest.approx(TARGET_LUFS, abs=0.5)
    long_job = api.submit(profile_id, f"{TEXT} " * 500)
    assert api.ok("GET", f"/history/{long_job}")["status"] == "generating"
    api.ok("POST", f"/generate/{long_job}/cancel")
    assert api.speak(profile_id, TEXT, seed=5) == take
    assert api.speak(profile_id, TEXT, seed=6) != take


def test_double_brackets_are_text_not_phonemes(api, profile_id):
    plain, bracketed = (read_wav(api.speak(profile_id, t, seed=1)) for t in ("777", "[[777]]"))
    assert bracketed.seconds == pytest.approx(plain.seconds, rel=0.3)


def test_piper_reads_a_dense_chunk_to_its_end(api):
    installed(PIPER)
    profile_id = api.preset("piper", PIPER.default_preset)
    few, many = (read_wav(api.speak(profile_id, "777 " * n, seed=1)).seconds for n in (15, 75))
    assert many > 4 * few
