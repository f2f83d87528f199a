"""The small things that the desktop app keeps or asks about."""

from pathlib import Path
from uuid import uuid4

from support import tone, wav


def test_channels(api):
    default, profile_id = api.ok("GET", "/channels")[0], api.preset()
    made = api.ok("POST", "/channels", json={"name": uuid4().hex, "device_ids": ["a", "b"]})
    path, own = f"/channels/{made['id']}", f"/profiles/{profile_id}/channels"
    assert api.ok("PUT", path, json={"device_ids": []}) == made | {"device_ids": []}
    assert api.refusal("PUT", path, json={"name": "Default"})[0] == 400
    for method in ("PUT", "DELETE"):
        assert api.refusal(method, f"/channels/{default['id']}", json={})[0] == 400
    api.ok("PUT", own, json={"channel_ids": [made["id"], default["id"], made["id"]]})
    assert api.refusal("PUT", own, json={"channel_ids": ["none"]})[0] == 400
    assert api.ok("GET", f"{path}/voices") == {"profile_ids": [profile_id]}
    api.ok("PUT", f"{path}/voices", json={"profile_ids": []})
    assert api.ok("GET", own) == {"channel_ids": [default["id"]]}
    api.ok("DELETE", f"/profiles/{profile_id}")
    assert profile_id not in api.ok("GET", f"/channels/{default['id']}/voices")["profile_ids"]
    api.ok("DELETE", path)
    assert api.refusal("GET", path) == (404, "Channel not found")


def test_settings_change_only_where_they_are_given_and_last(start_api):
    api = start_api()
    before, voice = api.ok("GET", "/settings/captures"), {"default_playback_voice_id": api.preset()}
    assert (before["stt_model"], before["chord_toggle_to_talk_keys"][-1]) == ("turbo", "Space")
    api.ok("PUT", "/settings/captures", json={"stt_model": "base", **voice})
    nulls = {"stt_model": None, "default_playback_voice_id": None}
    assert api.ok("PUT", "/settings/captures", json=nulls) == before | {"stt_model": "base"}
    for bad in (
        {"chord_push_to_talk_keys": []},
        {"language": "xx"},
        {"default_playback_voice_id": "x"},
    ):
        api.refusal("PUT", "/settings/captures", json=bad)
    changed = api.ok("PUT", "/settings/generation", json={"crossfade_ms": 0})
    api.server.stop()
    assert start_api().ok("GET", "/settings/generation") == changed
    assert (changed["crossfade_ms"], changed["max_chunk_chars"]) == (0, 800)


def test_tasks_list_jobs_and_keep_a_failed_download_until_it_is_dismissed(start_api, hub, tmp_path):
    api = start_api(HF_ENDPOINT=hub.url, VOICEBOX_MODELS_DIR=tmp_path / "models")
    job = api.submit(api.preset(), "word " * 20, options={"delay_seconds": 60})
    for dismissal in ("/tasks/clear", "/models/download/cancel"):
        pending = api.http.post("/llm/generate", json={"prompt": "Hi"})
        assert (pending.status_code, pending.json()["model_name"]) == (202, "qwen3-0.6b")
        list(api.events("/models/progress/qwen3-0.6b"))
        (download,) = api.ok("GET", "/tasks/active")["downloads"]
        assert download["status"] == "error" and "404" in download["error"]
        api.ok("POST", dismissal, json={"model_name": "qwen3-0.6b"})
        tasks = api.ok("GET", "/tasks/active")
        assert not tasks["downloads"]
    (generation,) = tasks["generations"]
    assert (generation["task_id"], generation["text_preview"]) == (job, "word " * 10 + "...")


def test_the_folders_are_reported_in_the_order_that_the_app_expects(api):
    directories = api.ok("GET", "/health/filesystem")["directories"]
    assert [Path(d["path"]).name for d in directories] == [
        "generations",
        "captures",
        "profiles",
        "data",
    ]
    assert all(d["exists"] and d["writable"] for d in directories)


def test_clearing_the_cache_spares_the_samples(api):
    sample = api.server.data_dir / api.upload(api.profile(), wav(tone(3))).json()["audio_path"]
    (prompt := sample.with_suffix(".prompt-1")).touch()
    assert api.ok("POST", "/cache/clear")["files_deleted"] >= 1
    assert sample.exists() and not prompt.exists()
