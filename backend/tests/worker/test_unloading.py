import asyncio
import sys
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest

from gate.server import wait_until
from support import installed
from voicebox.models.catalogue import QWEN
from voicebox.models.dummy import DUMMY
from voicebox.models.piper import PIPER
from voicebox.models.store import ModelStore
from voicebox.settings import Limits
from voicebox.worker.pool import Loadable, Workers
from voicebox.worker.room import available_mb, thread_settings


def model(name, memory_mb=100):
    return Loadable(name, DUMMY.module, Path(), Path(), memory_mb)


def with_workers(scenario, **limits):
    async def run():
        async with aclosing(Workers(Limits(**limits))) as workers:
            await scenario(workers, lambda: "".join(filter(workers.is_loaded, "abc")))

    asyncio.run(run())


@pytest.mark.frozen
def test_an_idle_model_ends_its_process_but_a_busy_one_does_not(start_api):
    api = start_api(VOICEBOX_IDLE_SECONDS=1)
    profile_id = api.preset()
    take = api.speak(profile_id, seed=1, options={"delay_seconds": 2.5})
    assert wait_until(lambda: not api.workers(), 30)
    assert api.server.log.read_text().count("Loaded dummy") == 1
    assert api.speak(profile_id, seed=1) == take


def test_models_that_do_not_fit_together_take_turns_and_lose_nothing(start_api):
    installed(PIPER)
    api = start_api(VOICEBOX_MODEL_MEMORY_MB=PIPER.model(None).memory_mb)
    dummy, piper = api.preset(), api.preset("piper", PIPER.default_preset)
    long = api.submit(dummy, "Some words here.\n\n" * 20, options={"delay_seconds": 0.1})
    assert any(frame["progress"] for frame in api.events(f"/generate/{long}/status"))
    api.finish(piper)
    assert api.outcome(long)["status"] == "completed"
    assert len(api.ok("GET", f"/audio/{long}/timings")["timings"]) == 60
    assert "Unloaded dummy to make room for piper" in api.server.log.read_text()
    api.finish(piper)
    assert len(api.workers()) == 1 and api.model("piper")["loaded"]
    api.ok("POST", "/models/piper/unload")
    assert not api.workers() and not api.model("piper")["loaded"]


def test_the_least_recently_used_makes_room_once_it_has_finished_its_chunk():
    async def scenario(workers, loaded):
        for name in "abac":
            async with workers.use(model(name)):
                pass
        assert loaded() == "ac"
        async with workers.use(model("a")):
            loading = asyncio.create_task(workers.load(model("b", 200)))
            await asyncio.sleep(0.2)
            assert "a" in loaded() and not loading.done()
        await loading
        assert loaded() == "b"

    with_workers(scenario, model_memory_mb=200)


def test_by_default_the_free_memory_decides():
    async def scenario(workers, loaded):
        await workers.load(model("a", 1))
        await workers.load(model("b", 1))
        assert loaded() == "ab"
        await workers.load(model("c", psutil.virtual_memory().total // 2**20))
        assert loaded() == "c"

    with_workers(scenario)


def test_a_containers_limit_counts_without_its_file_cache(tmp_path):
    files = {"max": 100 * 2**20, "current": 90 * 2**20, "stat": f"anon 1\ninactive_file {2**24}"}
    for name, content in files.items():
        (tmp_path / f"memory.{name}").write_text(f"{content}\n")
    assert available_mb(tmp_path) == 26
    (tmp_path / "memory.max").write_text("max\n")
    assert available_mb(tmp_path) > 100


def test_a_model_that_needs_more_than_was_thought_unloads_the_others(stand_in_models):
    model = QWEN.model("0.6B")
    folder = ModelStore(stand_in_models).snapshot(model)

    async def loaded():
        async with aclosing(Workers(Limits(model_memory_mb=2000))) as workers:
            await workers.load(Loadable("small", DUMMY.module, folder, folder, memory_mb=1000))
            await workers.load(Loadable("large", QWEN.module, folder, folder, memory_mb=1))
            return workers.is_loaded("small"), workers.is_loaded("large")

    assert asyncio.run(loaded()) == (False, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_threads_follow_a_container_s_quota_and_the_allowed_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.cpu_count", lambda logical=True: 64 if logical else 32)
    for quota, cores, expected in (("max", 64, None), ("250000", 64, "3"), ("max", 4, "4")):
        monkeypatch.setattr("os.sched_getaffinity", lambda _, cores=cores: range(cores))
        (tmp_path / "cpu.max").write_text(f"{quota} 100000\n")
        assert thread_settings(tmp_path).get("OMP_NUM_THREADS") == expected
