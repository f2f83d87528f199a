import pytest

from support import read_wav, tone, wav
from voicebox.audio.loudness import TARGET_LUFS
from voicebox.audio.meter import measure_loudness

SLOW = {"delay_seconds": 60}
THREE_CHUNKS = {"text": "abc " * 75, "max_chunk_chars": 100}


def test_a_generation_from_request_to_audio(api):
    profile_id = api.preset()
    generation = api.post_generate(profile_id, seed=7, model_size="1.7B").json()
    generation_id = generation["id"]
    assert generation == {
        **dict.fromkeys(["instruct", "model_size", "error", "versions", "active_version_id"]),
        "id": generation_id,
        "profile_id": profile_id,
        "text": "one two three",
        "language": "en",
        "audio_path": "",
        "duration": 0.0,
        "seed": 7,
        "engine": "dummy",
        "status": "generating",
        "is_favorited": False,
        "source": "manual",
        "created_at": generation["created_at"],
    }
    final = {"id": generation_id, "status": "completed", "duration": 0.9, "error": None}
    assert api.outcome(generation_id) == final | {
        "source": "manual",
        "progress": 100,
        "queue_position": 0,
        "fitting_voice": False,
    }
    response = api.http.get(f"/audio/{generation_id}")
    assert response.headers["content-type"] == "audio/wav"
    assert f"generation_{generation_id}.wav" in response.headers["content-disposition"]
    assert measure_loudness(read_wav(response.content)) == pytest.approx(TARGET_LUFS, abs=0.1)
    part = api.http.get(f"/audio/{generation_id}", headers={"Range": "bytes=4-11"})
    assert (part.status_code, part.content) == (206, response.content[4:12])


def test_status_frames_are_unnamed_and_an_unknown_id_gets_one(api):
    response = api.http.get("/generate/nothing/status")
    assert response.text == 'data: {"status": "not_found", "id": "nothing"}\n\n'
    assert response.headers["content-type"].startswith("text/event-stream")
    assert response.headers["x-accel-buffering"] == "no"


def test_status_is_pushed_once_for_each_change(start_api):
    api = start_api()
    generation_id = api.submit(api.preset(), options={"delay_seconds": 2.5})
    statuses = [frame["status"] for frame in api.events(f"/generate/{generation_id}/status")]
    assert statuses[-3:] == ["loading_model", "generating", "completed"]
    assert len(statuses) <= 4


def test_sound_depends_on_voice_seed_and_instruction_only(api):
    one, designed = api.preset(), api.profile(voice_type="designed", design_prompt="Low")
    takes = [
        api.speak(one, seed=1),
        api.speak(one, seed=2),
        api.speak(one),
        api.speak(one),
        api.speak(one, seed=1, instruct="Whisper"),
        api.speak(api.preset(voice="two"), seed=1),
        api.speak(designed, seed=1, engine="dummy"),
    ]
    assert len(set(takes)) == len(takes)
    assert api.speak(api.preset(), seed=1, engine=None) == takes[0]


def test_no_word_is_lost_across_chunks(api):
    profile_id = api.preset()
    plain = read_wav(api.speak(profile_id, crossfade_ms=0, normalize=False, **THREE_CHUNKS))
    assert plain.seconds == pytest.approx(75 * 0.3)
    assert plain.samples.max() == pytest.approx(0.3, abs=0.01)
    assert read_wav(api.speak(profile_id, **THREE_CHUNKS)).seconds == pytest.approx(75 * 0.3 - 0.1)


def test_engine_and_language_default_to_the_profiles(api):
    profile_id = api.profile(default_engine="dummy", language="de")
    generation = api.post_generate(profile_id).json()
    assert (generation["engine"], generation["language"]) == ("dummy", "de")
    assert api.post_generate(profile_id, language="fr").json()["language"] == "fr"


def test_a_clone_follows_its_samples_and_a_retry_repeats_the_whole_plan(api):
    profile_id = api.profile(default_engine="dummy")
    plan = {"seed": 3, "normalize": False, "crossfade_ms": 200, **THREE_CHUNKS}
    generation_id = api.submit(profile_id, **plan)
    assert "no samples" in api.outcome(generation_id)["error"]
    api.upload(profile_id, wav(tone(3)))
    retried = api.ok("POST", f"/generate/{generation_id}/retry")
    assert (retried["id"], retried["status"], retried["error"]) == (
        generation_id,
        "generating",
        None,
    )
    assert api.outcome(generation_id)["status"] == "completed"
    first = api.http.get(f"/audio/{generation_id}").content
    assert first == api.speak(profile_id, **plan)
    assert api.http.post(f"/generate/{generation_id}/retry").status_code == 400
    api.upload(profile_id, wav(tone(3, hertz=330)))
    assert first != api.speak(profile_id, **plan)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise", "asked to raise"),
        ("out_of_memory", "ran out of memory"),
        ("crash", "crashed with exit code 70"),
        ("silence", "made no sound"),
    ],
)
def test_a_fault_fails_one_job_with_its_cause(api, fault, cause):
    profile_id = api.preset()
    broken = api.submit(profile_id, options={"fault": fault, "fault_chunk": 2}, **THREE_CHUNKS)
    api.finish(profile_id, options={"fault": fault, "fault_chunk": 3}, **THREE_CHUNKS)
    outcome = api.outcome(broken)
    assert outcome["status"] == "failed"
    assert cause in outcome["error"]
    assert api.http.get(f"/audio/{broken}").status_code == 404


@pytest.mark.parametrize("options", [SLOW, {"fault": "hang"}, {"fault": "spin"}])
def test_cancel_ends_queued_and_running_jobs_and_frees_the_queue(api, options):
    profile_id = api.preset()
    expected = api.speak(profile_id, seed=1)
    running, queued = (api.submit(profile_id, options=options) for _ in range(2))
    last = api.submit(profile_id, seed=1)
    for generation_id in (queued, running):
        assert api.ok("GET", f"/history/{last}")["status"] == "generating"
        api.ok("POST", f"/generate/{generation_id}/cancel")
        item = api.ok("GET", f"/history/{generation_id}")
        assert (item["status"], item["error"]) == ("failed", "Generation cancelled")
    assert api.outcome(last)["status"] == "completed"
    assert api.http.get(f"/audio/{last}").content == expected
    assert api.http.post(f"/generate/{last}/cancel").status_code == 400
    assert api.http.post("/generate/nothing/cancel").status_code == 404


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"text": "... ?!"}, 400, "nothing to speak"),
        ({"text": "a" * 1_000_001}, 422, "at most 1000000"),
        ({"text": "**🙂** [laugh] [pause:1s]"}, 400, "nothing to speak"),
        ({"text": "Wait [pause:soon] here"}, 400, "Cannot read the pause [pause:soon]"),
        ({"text": "Wait [pause:601s] here"}, 400, "up to 600 s"),
        ({"text": "a [pause:600s]" * 25}, 400, "add up to over 4 hours"),
        ({"text": "今日はいい天気ですね"}, 400, "another script"),
        ({"speed": 0.2}, 422, "speed"),
        ({"seed": -1}, 422, "seed"),
        ({"seed": 2**63}, 422, "seed"),
        ({"engine": "piper"}, 400, "cannot speak with piper"),
        ({"language": "fr"}, 400, "speaks en, not fr"),
        ({"options": {"fault": "crash"}}, 400, "Invalid options for kokoro"),
        ({"effects_chain": [{"type": "wah"}]}, 400, "Unknown effect"),
    ],
)
def test_a_bad_request_is_refused_before_it_is_queued(api, fields, status, cause):
    profile_id = api.preset("kokoro", "af_heart")
    for path in ("/generate", "/generate/stream"):
        response = api.http.post(path, json={"profile_id": profile_id, "text": "Hi", **fields})
        assert response.status_code == status
        assert cause in response.text
    assert api.ok("GET", "/history", params={"profile_id": profile_id})["total"] == 0


def test_a_clone_is_never_spoken_in_another_voice(api):
    profile_id = api.profile()
    assert "cannot clone" in api.post_generate(profile_id, engine="piper").json()["detail"]
