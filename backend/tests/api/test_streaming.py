"""Streams, progress, and who goes first."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil
import pytest

from support import decoded, installed, read_wav
from voicebox.models.kokoro import KOKORO

SENTENCE = "Abc " + "abc " * 22 + "abc. "


def stream(api, profile_id, text, **fields):
    body = {"profile_id": profile_id, "text": text, **fields}
    return api.http.stream("POST", "/generate/stream", json=body, timeout=60)


def first_sound(response):
    parts, size = response.iter_bytes(), 0
    while size < 1000:
        size += len(next(parts))
    return parts


def long_job(api, profile_id, sentences):
    options = {"delay_seconds": 0.2}
    return api.submit(profile_id, SENTENCE * sentences, max_chunk_chars=100, options=options)


def test_a_stream_is_the_same_wav_as_a_job_and_is_not_stored(api):
    profile_id = api.preset()
    with stream(api, profile_id, "One two.\n\nThree", seed=3) as response:
        content = response.read()
    assert response.headers["content-type"] == "audio/wav"
    assert response.headers["content-disposition"] == 'attachment; filename="speech.wav"'
    assert api.ok("GET", "/history", params={"profile_id": profile_id})["total"] == 0
    assert content[44:] == api.speak(profile_id, "One two.\n\nThree", seed=3)[44:]
    assert read_wav(content).seconds == decoded(content).seconds == pytest.approx(1.35)


def test_audio_arrives_while_the_engine_is_stuck_and_leaving_frees_it(api):
    profile_id = api.preset()
    options = {"fault": "hang", "fault_chunk": 1}
    with stream(api, profile_id, "One two. Three.", options=options) as response:
        first_sound(response)
    api.finish(profile_id)


def test_leaving_before_the_first_audio_stops_the_work(api):
    profile_id = api.preset()
    body = {"profile_id": profile_id, "text": "a\n\n" * 9, "options": {"delay_seconds": 60}}
    with pytest.raises(httpx.ReadTimeout):
        api.http.post("/generate/stream", json=body, timeout=1)
    with stream(api, profile_id, "a") as response:
        assert read_wav(response.read()).seconds == pytest.approx(0.3)


def test_kokoro_stops_computing_when_the_client_leaves(api):
    installed(KOKORO)
    with stream(
        api, api.preset("kokoro", "af_heart"), "The ferry leaves at dawn. " * 999
    ) as response:
        first_sound(response)
    time.sleep(1.5)
    family = psutil.Process(api.server.process.pid).children(recursive=True)
    before = sum(process.cpu_times().user for process in family)
    time.sleep(1)
    assert sum(process.cpu_times().user for process in family) - before < 0.2


def test_a_failure_is_a_status_at_first_and_a_cut_connection_later(api):
    profile_id = api.preset()
    with stream(api, profile_id, "One. Two.", options={"fault": "raise"}) as response:
        assert (response.status_code, b"asked to raise" in response.read()) == (500, True)
    late = {"fault": "crash", "fault_chunk": 1}
    with (
        stream(api, profile_id, "One. Two.", options=late) as response,
        pytest.raises(httpx.RemoteProtocolError),
    ):
        response.read()


def test_a_model_that_is_not_downloaded_is_refused(start_api, tmp_path):
    api = start_api(VOICEBOX_MODELS_DIR=tmp_path / "none")
    with stream(api, api.preset("kokoro", "af_heart"), "Hi") as response:
        assert (response.status_code, b"not downloaded" in response.read()) == (400, True)


def test_simultaneous_streams_each_get_their_own_audio(api):
    profile_id = api.preset()

    def listen(seed):
        with stream(api, profile_id, SENTENCE * 5, seed=seed) as response:
            return response.read()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(listen, range(4))) == [listen(seed) for seed in range(4)]


def test_a_reader_that_stalls_holds_up_nobody(api):
    profile_id = api.preset()
    with stream(api, profile_id, SENTENCE * 5000) as response:
        parts = first_sound(response)
        api.finish(profile_id, SENTENCE * 30)
        assert np.frombuffer(b"".join(next(parts) for _ in range(9))[:2000], "<i2").any()


def test_short_requests_run_between_the_chunks_of_a_long_job(api):
    profile_id = api.preset()
    long = long_job(api, profile_id, 1000)
    api.finish(profile_id)
    api.finish(profile_id, SENTENCE * 10)
    with stream(api, profile_id, SENTENCE) as response:
        response.read()
    assert api.ok("GET", f"/history/{long}")["status"] == "generating"
    api.ok("DELETE", f"/history/{long}")
    assert not list(api.server.data_dir.glob("generations/.unfinished/*"))


def test_status_gives_the_queue_position_then_the_progress(api):
    profile_id = api.preset()
    *_, last = (long_job(api, profile_id, 5) for _ in range(3))
    frames = list(api.events(f"/generate/{last}/status"))
    positions = [frame["queue_position"] for frame in frames]
    progress = [frame["progress"] for frame in frames]
    assert positions == sorted(positions, reverse=True) and set(positions) == {2, 1, 0}
    assert progress == sorted(progress) and {0, 19, 39, 59, 79, 100} <= set(progress)
    assert all(frame["progress"] == 0 for frame in frames if frame["queue_position"])
    assert [frame["status"] for frame in frames if frame["progress"] == 100] == ["completed"]
