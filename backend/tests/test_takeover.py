"""Starting in a folder that Voicebox 0.5.0, or an earlier one, has filled."""

import json
import sqlite3
from contextlib import closing

import pytest

from support import effect, tone, wav
from voicebox.exchange import takeover
from voicebox.library.library import Library
from voicebox.library.profiles import ProfileDraft

TIME = "2026-03-04 05:06:07.000008"
CHAIN = [effect("gain", gain_db=3)]
NEWEST = {
    "profiles": [
        {"id": "p", "name": "Ana", "language": "es", "voice_type": "cloned", "personality": "Dry.",
         "default_engine": "dummy", "effects_chain": json.dumps(CHAIN), "created_at": TIME,
         "avatar_path": "profiles/p/avatar.png"},
    ],
    "profile_samples": [
        {"id": "z", "profile_id": "p", "audio_path": "profiles/p/z.wav", "reference_text": "First"},
        {"id": "a", "profile_id": "p", "audio_path": "profiles\\p\\a.wav", "reference_text": "B"},
        {"id": "o", "profile_id": "gone", "audio_path": "profiles/gone/o.wav"},
    ],
    "generations": [
        {"id": "g", "profile_id": "p", "text": "Two takes", "language": "es", "engine": "dummy",
         "audio_path": "/old/data/generations/g_2.wav", "duration": 2, "seed": 5, "is_favorited": 1,
         "status": "failed", "error": "A third take failed", "created_at": TIME},
        {"id": "orphan", "profile_id": "deleted", "text": "No voice", "status": "completed",
         "audio_path": "data/generations/orphan.wav", "duration": 1},
        {"id": "cut", "profile_id": "p", "text": "Cut short", "language": "es", "engine": "dummy",
         "status": "generating", "audio_path": ""},
        {"id": "out", "profile_id": "p", "text": "Outside", "status": "completed",
         "audio_path": "generations/../../secret.wav"},
    ],
    "generation_versions": [
        {"id": "v1", "generation_id": "g", "label": "original", "audio_path": "generations/g.wav"},
        {"id": "v2", "generation_id": "g", "label": "take-2", "audio_path": "generations/g_2.wav",
         "is_default": 1, "effects_chain": json.dumps(CHAIN), "source_version_id": "v1"},
        {"id": "v3", "generation_id": "lost", "label": "x", "audio_path": "generations/lost.wav",
         "source_version_id": "none"},
    ],
    "stories": [{"id": "s", "name": "Tale", "created_at": TIME}],
    "story_items": [
        {"id": "i", "story_id": "s", "generation_id": "g", "version_id": "v1", "start_time_ms": 500,
         "track": -1, "trim_start_ms": 100, "volume": 0},
        {"id": "j", "story_id": "s", "generation_id": "nothing", "start_time_ms": 0},
    ],
    "effect_presets": [
        {"id": "b", "name": "Radio", "effects_chain": "[]", "is_builtin": 1},
        {"id": "e", "name": "Mine", "effects_chain": json.dumps(CHAIN), "is_builtin": 0},
    ],
    "audio_channels": [
        {"id": "d", "name": "Default", "is_default": 1}, {"id": "c", "name": "Desk"},
    ],
    "channel_device_mappings": [{"id": "m", "channel_id": "c", "device_id": "usb"}],
    "profile_channel_mappings": [
        {"profile_id": p, "channel_id": c} for p, c in ("pd", "pc", "px", "xc")
    ],
    "captures": [
        {"id": "k", "audio_path": "captures/k.wav", "source": "dictation", "transcript_raw": "hi",
         "transcript_refined": "Hi.", "refinement_flags": '{"smart_cleanup": true}'},
    ],
    "capture_settings": [
        {"id": 1, "stt_model": "small", "auto_refine": 0, "llm_model": "9B",
         "default_playback_voice_id": "p", "chord_push_to_talk_keys": '["F9"]'},
    ],
    "generation_settings": [{"id": 1, "crossfade_ms": 0, "normalize_audio": 0}],
    "mcp_client_bindings": [
        {"client_id": "cli", "profile_id": "p", "default_intent": "speak"},
        {"client_id": "old", "profile_id": "deleted", "last_seen_at": TIME},
    ],
}  # fmt: skip
OLDEST = {
    "profiles": [{"id": "p", "name": "Ana", "language": "en"}],
    "generations": [
        {"id": name, "profile_id": "p", "text": name, "audio_path": f"generations/{name}.wav",
         "duration": seconds}
        for name, seconds in (("g", 1), ("g_2", 2))
    ],
    "stories": [{"id": "s", "name": "Tale"}],
    "story_items": [
        {"id": name, "story_id": "s", "generation_id": name, "position": position}
        for name, position in (("g", 1), ("g_2", 0))
    ],
}  # fmt: skip
FILES = {
    "profiles/p/z.wav": 3, "profiles/p/a.wav": 3, "profiles/gone/o.wav": 3, "captures/k.wav": 1,
    "generations/g.wav": 1, "generations/g_2.wav": 2, "generations/orphan.wav": 1,
    "generations/lost.wav": 1, "../secret.wav": 1, "profiles/p/avatar.png": 1,
}  # fmt: skip


def fill(data, tables):
    for name, seconds in FILES.items():
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (data / name).write_bytes(wav(tone(seconds)))
    with closing(sqlite3.connect(data / "voicebox.db")) as database, database:
        for table, rows in tables.items():
            columns = list({column: None for row in rows for column in row})
            database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            sql = f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})"
            database.executemany(sql, [[row.get(column) for column in columns] for row in rows])
    return (data / "voicebox.db").read_bytes()


@pytest.mark.frozen
def test_everything_is_there_and_the_original_is_untouched(start_api, tmp_path):
    original, api = fill(tmp_path / "data", NEWEST), start_api()
    ana = api.ok("GET", "/profiles/p")
    assert (ana["personality"], ana["effects_chain"]) == ("Dry.", CHAIN)
    assert ana["created_at"] == "2026-03-04T05:06:07.000008"
    assert api.http.get("/profiles/p/avatar").status_code == 200
    assert [s["id"] for s in api.ok("GET", "/profiles/p/samples")] == ["z", "a"]
    assert api.audio("/samples/a").seconds == api.audio("/samples/o").seconds == 3
    assert {p["name"] for p in api.ok("GET", "/profiles")} == {"Ana", "Recovered voice"}

    history = {item["id"]: item for item in api.ok("GET", "/history")["items"]}
    states = {name: item["status"] for name, item in history.items()}
    assert states == dict.fromkeys(("g", "orphan", "lost"), "completed") | {
        "cut": "failed",
        "out": "failed",
    }
    assert [history["g"][name] for name in ("seed", "is_favorited", "active_version_id")] == [
        5,
        True,
        "v2",
    ]
    versions = [(v["duration"], v["source_version_id"]) for v in history["g"]["versions"]]
    assert versions == [(1, None), (2, "v1")]
    assert [api.audio(f"/audio/{name}").seconds for name in ("g", "orphan", "lost")] == [2, 1, 1]
    assert history["orphan"]["versions"][0]["label"] == "clean"
    assert api.ok("GET", "/history?search=takes")["total"] == 1

    (item,) = api.ok("GET", "/stories/s")["items"]
    assert [item[name] for name in ("version_id", "track", "volume", "duration")] == [
        "v1",
        -1,
        0,
        1,
    ]
    assert api.audio("/stories/s/export-audio").seconds == 1.4
    assert [p["id"] for p in api.ok("GET", "/effects/presets")][4:] == ["e"]
    default, desk = api.ok("GET", "/channels")
    assert api.ok("GET", "/profiles/p/channels") == {"channel_ids": [default["id"], "c"]}
    assert desk["device_ids"] == ["usb"]
    assert api.ok("GET", "/captures/k")["refinement_flags"] == {"smart_cleanup": True}
    assert api.audio("/captures/k/audio").seconds == 1
    expected = {"stt_model": "small", "auto_refine": False, "llm_model": "0.6B"}
    expected |= {"default_playback_voice_id": "p", "chord_push_to_talk_keys": ["F9"]}
    assert api.ok("GET", "/settings/captures").items() >= expected.items()
    assert api.ok("GET", "/settings/generation")["crossfade_ms"] == 0
    assert [b["profile_id"] for b in api.ok("GET", "/mcp/bindings")["items"]] == ["p", None]

    for name, action in (("cut", "retry"), ("g", "regenerate")):
        api.ok("POST", f"/generate/{name}/{action}")
        assert api.outcome(name)["status"] == "completed"
    api.ok("DELETE", "/history/orphan")
    api.server.stop()
    assert start_api().ok("GET", "/history")["total"] == 4
    assert (tmp_path / "data/voicebox.db").read_bytes() == original


def test_the_oldest_file_joins_a_library_that_is_in_use(tmp_path):
    fill(data := tmp_path / "data", OLDEST)
    with closing(Library(data)) as library:
        library.profiles.create(ProfileDraft(name="Ana", language="en", voice_type="cloned"))
        takeover.take_over(library)
        assert (library.profiles.get("p").name, library.profiles.get("p").voice_type) == (
            "Ana (1)",
            "cloned",
        )
        assert library.generations.get("g").settings["engine"] == "qwen"
        assert [(i.id, i.start_time_ms) for i in library.story_items.of("s")] == [
            ("g_2", 0),
            ("g", 2200),
        ]


def test_an_import_that_breaks_off_leaves_nothing_and_is_repeated(tmp_path, monkeypatch, caplog):
    original = fill(data := tmp_path / "data", NEWEST)
    with closing(Library(data)) as library:
        (data / "voicebox.db").write_bytes(b"not a database" * 100)
        takeover.take_over(library)
        assert "not a database" in caplog.text
        (data / "voicebox.db").write_bytes(original)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(
                library.preferences, "set", lambda _: (_ for _ in ()).throw(KeyboardInterrupt)
            )
            takeover.take_over(library)
        assert not library.profiles.all() and not library.stories.all()
        takeover.take_over(library)
        assert library.profiles.get("p").generation_count == 3


def test_a_file_that_was_kept_outside_the_folder_is_copied_in(tmp_path):
    (outside := tmp_path / "other/generations/far.wav").parent.mkdir(parents=True)
    outside.write_bytes(wav(tone(1)))
    generations = [OLDEST["generations"][0] | {"audio_path": str(outside)}]
    fill(data := tmp_path / "data", OLDEST | {"generations": generations})
    with closing(Library(data)) as library:
        takeover.take_over(library)
        assert (data / library.generations.get("g").audio_path).read_bytes() == outside.read_bytes()
