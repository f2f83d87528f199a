"""The queue's bound, engines that die or stick, and readers that do not read."""

import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor, as_completed

import psutil
import pytest

from gate.server import wait_until
from support import installed, processor_seconds
from voicebox.models.kokoro import KOKORO
from voicebox.models.piper import PIPER

SLOW = {"delay_seconds": 60}


def test_a_full_queue_answers_429_until_a_job_leaves_it(start_api):
    api = start_api(VOICEBOX_MAX_QUEUE=3)
    profile_id = api.preset()
    api.ok("POST", f"/generate/{(failed := api.submit(profile_id, options=SLOW))}/cancel")
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: api.post_generate(profile_id, options=SLOW), range(8)))
    answers.append(api.http.post(f"/generate/{failed}/retry"))
    assert sorted(answer.status_code for answer in answers) == [200] * 3 + [429] * 6
    for refused in (answer for answer in answers if answer.is_error):
        assert int(refused.headers["retry-after"]) > 0 and "queue is full" in refused.text
    assert api.ok("GET", "/history")["total"] == 4
    api.ok("POST", f"/generate/{next(a for a in answers if a.is_success).json()['id']}/cancel")
    api.ok("POST", f"/generate/{failed}/retry")


def test_the_queue_is_bounded_in_characters_too(start_api):
    api = start_api()
    profile_id, book = api.preset(), "Some words.\n\n" * 76_000
    answers = [api.post_generate(profile_id, book, options=SLOW).status_code for _ in range(21)]
    assert answers == [200] * 20 + [429]
    assert api.post_generate(profile_id).status_code == 200


def test_waiting_streams_are_bounded(start_api):
    api = start_api(VOICEBOX_MAX_QUEUE=2)
    stuck = api.start_faulty(profile_id := api.preset())
    body = {"input": "Hello", "voice": profile_id}
    with ThreadPoolExecutor(3) as pool:
        calls = as_completed(
            pool.submit(api.http.post, "/v1/audio/speech", json=body) for _ in "abc"
        )
        refused = next(calls).result()
        assert (refused.status_code, "retry-after" in refused.headers) == (429, True)
        assert "busy" in refused.json()["error"]["message"]
        api.ok("POST", f"/generate/{stuck}/cancel")
        assert [call.result().status_code for call in calls] == [200, 200]


@pytest.mark.frozen
@pytest.mark.parametrize(
    ("sent", "cause"), [(signal.SIGKILL, "may be out of memory"), (signal.SIGSEGV, "Segmentation")]
)
def test_a_killed_worker_fails_one_job(start_api, sent, cause):
    api = start_api()
    profile_id = api.preset()
    doomed, following = api.start_faulty(profile_id), api.submit(profile_id)
    api.workers()[0].send_signal(sent)
    assert cause in api.outcome(doomed)["error"]
    assert api.outcome(following)["status"] == "completed"


def test_a_worker_that_computes_without_end_fails_one_job(start_api):
    api = start_api(VOICEBOX_STALL_SECONDS=4)
    profile_id = api.preset()
    stuck, following = api.start_faulty(profile_id, "spin"), api.submit(profile_id)
    assert "no progress for 4 s" in api.outcome(stuck)["error"]
    assert api.outcome(following)["status"] == "completed"


def test_a_worker_that_dies_while_idle_fails_nothing(start_api):
    api = start_api()
    api.finish(profile_id := api.preset())
    (worker,) = api.workers()
    worker.kill()
    assert wait_until(lambda: not worker.is_running(), 30)
    api.finish(profile_id)


@pytest.mark.parametrize("engine", [KOKORO, PIPER], ids=lambda engine: engine.name)
def test_once_a_cancel_is_answered_nothing_is_computing(api, engine):
    installed(engine)
    text = "The ferry leaves the harbour at dawn, and the gulls follow it out to sea. " * 200
    generation_id = api.submit(api.preset(engine.name, engine.default_preset), text)
    assert any(frame["progress"] for frame in api.events(f"/generate/{generation_id}/status"))
    api.ok("POST", f"/generate/{generation_id}/cancel")
    workers = api.workers()
    before = processor_seconds(workers)
    time.sleep(1)
    assert processor_seconds(workers) - before < 0.2


def test_a_status_stream_beats_and_replays_the_state_to_each_connection(api):
    stuck = api.start_faulty(api.preset())
    path = f"/generate/{stuck}/status"
    state = next(api.events(path))
    assert (state["status"], state["progress"] > 0) == ("generating", True)
    with api.http.stream("GET", path) as response:
        lines = filter(None, response.iter_lines())
        assert [next(lines)[:11] for _ in range(3)] == ['data: {"id"', *[": heartbeat"] * 2]
    assert next(api.events(path)) == state
    api.ok("POST", f"/generate/{stuck}/cancel")
    assert [frame["error"] for frame in api.events(path)] == ["Generation cancelled"]


def test_an_engine_that_is_slow_but_getting_on_is_left_to_finish(start_api):
    api = start_api(VOICEBOX_STALL_SECONDS=3)
    assert api.speak(api.preset(), options={"delay_seconds": 5})


def test_readers_that_stall_cost_bounded_memory_and_keep_nobody_out(start_api):
    api = start_api(VOICEBOX_MAX_QUEUE=2)
    api.finish(profile_id := api.preset())
    server, readers = api.own_process(), []
    before = server.memory_info().rss
    # Each is 12 hours of speech, or 2 GB.
    body = {"voice": profile_id, "input": "Some words here. " * 50_000}
    for form in ("audio", "sse", "audio", "sse"):
        fields = body | {"response_format": "pcm", "stream_format": form}
        request = api.http.build_request("POST", "/v1/audio/speech", json=fields)
        readers.append(api.http.send(request, stream=True))
        assert readers[-1].status_code == 200
        assert wait_until(lambda: is_resting(api), 60)
    long = api.submit(profile_id, "One word.\n\n" * 200, options={"word_seconds": 0.01})
    with socket.create_connection(("127.0.0.1", api.server.port)) as deaf:
        deaf.sendall(f"GET /generate/{long}/status HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert api.outcome(long)["status"] == "completed"
    assert server.memory_info().rss - before < len(readers) * 100 * 2**20


def is_resting(api):
    before = processor_seconds(api.family())
    time.sleep(0.3)
    return processor_seconds(api.family()) - before < 0.03


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux")
def test_a_worker_that_is_denied_memory_fails_one_job(start_api):
    installed(KOKORO)
    api = start_api()
    api.finish(profile_id := api.preset("kokoro", "af_heart"), "Hi.")
    (worker,) = api.workers()
    worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms,) * 2)
    text = "The ferry leaves the harbour at dawn, and the gulls follow it out to sea. " * 4
    assert "out of memory" in api.outcome(api.submit(profile_id, text))["error"]
    api.finish(profile_id, "Hi.")
