"""What only real weights can show, through the server."""

from itertools import pairwise

import pytest

from support import installed, read_wav, silences
from voicebox.audio.loudness import TARGET_LUFS
from voicebox.audio.meter import measure_loudness
from voicebox.models.kokoro import KOKORO
from voicebox.models.piper import PIPER

TEXT = "The ferry leaves at dawn."


@pytest.fixture(params=[KOKORO, PIPER], ids=lambda engine: engine.name)
def profile_id(request, api):
    installed(request.param)
    return api.preset(request.param.name, request.param.default_preset)


def test_a_sentence_has_its_length_and_the_target_loudness(api, profile_id):
    audio = read_wav(api.speak(profile_id, TEXT, seed=5))
    assert 1 < audio.seconds < 3
    assert measure_loudness(audio) == pytest.approx(TARGET_LUFS, abs=0.5)


def test_double_brackets_are_text_not_phonemes(api, profile_id):
    plain, bracketed = (read_wav(api.speak(profile_id, t, seed=1)) for t in ("777", "[[777]]"))
    assert bracketed.seconds == pytest.approx(plain.seconds, rel=0.3)


def test_piper_reads_a_dense_chunk_to_its_end(api):
    installed(PIPER)
    profile_id = api.preset("piper", PIPER.default_preset)
    few, many = (read_wav(api.speak(profile_id, "777 " * n, seed=1)).seconds for n in (15, 75))
    assert many > 4 * few


def test_speed_changes_the_length_in_proportion(api, profile_id):
    speeds = (1, 0.25, 0.8, 1.2, 2, 4)
    lengths = [
        read_wav(api.speak(profile_id, f"{TEXT} " * 2, seed=1, speed=s)).seconds for s in speeds
    ]
    assert [lengths[0] / length for length in lengths] == pytest.approx(speeds, rel=0.05)


def test_timings_meet_the_sound_on_both_sides_of_a_pause(api, profile_id):
    generation_id = api.finish(profile_id, f"{TEXT} [pause:1s] Bring $5.", seed=1)
    timings = api.ok("GET", f"/audio/{generation_id}/timings")["timings"]
    assert " ".join(timing["text"] for timing in timings) == "The ferry leaves at dawn Bring $5"
    pauses = silences(read_wav(api.http.get(f"/audio/{generation_id}").content))
    start, length = max(pauses, key=lambda pause: pause[1])
    assert length == pytest.approx(1.08, abs=0.05)
    before, after = next(pair for pair in pairwise(timings) if pair[1]["text"].startswith("Bring"))
    assert (before["end"], after["start"]) == pytest.approx((start, start + length), abs=0.12)
