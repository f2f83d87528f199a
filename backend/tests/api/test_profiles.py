from datetime import datetime
from uuid import UUID

import pytest

from support import tone, wav

PRESET = {"voice_type": "preset", "preset_engine": "kokoro", "preset_voice_id": "af_heart"}


def test_a_new_profile_has_every_field_of_the_contract(api):
    profile = api.ok("POST", "/profiles", json={"name": "Zoë <b>", "unknown": 1})
    assert api.ok("GET", f"/profiles/{profile['id']}") == profile
    assert api.ok("GET", "/profiles")[0] == profile
    assert UUID(profile.pop("id")).version == 4
    assert datetime.fromisoformat(profile.pop("created_at")).tzinfo is None
    assert datetime.fromisoformat(profile.pop("updated_at")).tzinfo is None
    empty = "description avatar_path effects_chain preset_engine preset_voice_id design_prompt"
    assert profile == {
        **dict.fromkeys([*empty.split(), "default_engine", "personality"]),
        "name": "Zoë <b>",
        "language": "en",
        "voice_type": "cloned",
        "generation_count": 0,
        "sample_count": 0,
    }


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"voice_type": "preset"}, "needs preset_engine"),
        (PRESET | {"preset_voice_id": "../af_heart"}, "no preset voice"),
        (PRESET | {"preset_engine": "espeak"}, "Unknown engine"),
        (PRESET | {"default_engine": "qwen"}, "cannot speak with qwen"),
        (PRESET | {"voice_type": "cloned"}, "cannot have preset_engine"),
        ({"voice_type": "designed", "design_prompt": " "}, "needs a design_prompt"),
        ({"design_prompt": "Deep"}, "cannot have a design_prompt"),
        ({"default_engine": "piper"}, "cannot clone"),
    ],
)
def test_contradictory_profiles_are_refused(api, fields, cause):
    response = api.http.post("/profiles", json={"name": "Refused", **fields})
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert "dummy" not in response.text


def test_names_are_unique_until_deleted(api):
    first, other = api.preset(name="Taken"), api.profile(name="taken")
    api.finish(first)
    assert api.http.post("/profiles", json={"name": "Taken"}).status_code == 400
    assert api.http.put(f"/profiles/{other}", json={"name": "Taken"}).status_code == 400
    api.ok("DELETE", f"/profiles/{first}")
    assert api.ok("PUT", f"/profiles/{other}", json={"name": "Taken"})["name"] == "Taken"


def test_update_resets_absent_fields_but_keeps_the_engine_unless_cleared(api):
    path = f"/profiles/{api.profile(personality='Dry', language='de', default_engine='luxtts')}"
    kept = api.ok("PUT", path, json={"name": "Edited", **PRESET})
    fields = ("personality", "language", "default_engine", "voice_type", "preset_engine")
    assert [kept[field] for field in fields] == [None, "en", "luxtts", "cloned", None]
    assert kept["updated_at"] > kept["created_at"]
    assert (
        api.ok("PUT", path, json={"name": "Edited", "default_engine": ""})["default_engine"] is None
    )


def test_deleting_a_profile_removes_its_samples_and_keeps_its_speech(api):
    profile_id = api.profile(name="Short-lived", default_engine="dummy")
    sample = api.upload(profile_id, wav(tone(3))).json()
    spoken = api.finish(profile_id)
    running = api.submit(profile_id, options={"delay_seconds": 60})
    api.ok("DELETE", f"/profiles/{profile_id}")

    assert api.http.get(f"/profiles/{profile_id}").json() == {"detail": "Profile not found"}
    assert api.http.delete(f"/profiles/{profile_id}").status_code == 404
    assert api.post_generate(profile_id).status_code == 404
    assert not (api.server.data_dir / sample["audio_path"]).parent.exists()
    assert api.outcome(running)["error"] == "Generation cancelled"
    assert api.http.post(f"/generate/{running}/retry").status_code == 400
    assert api.ok("GET", f"/history/{spoken}")["profile_name"] == "Short-lived"
    assert api.http.get(f"/audio/{spoken}").status_code == 200


def test_presets(api):
    voices = api.ok("GET", "/profiles/presets/kokoro")["voices"]
    assert len(voices) == 50
    assert voices[27] == {
        "voice_id": "bm_lewis",
        "name": "Lewis",
        "gender": "male",
        "language": "en",
    }
    assert api.ok("GET", "/profiles/presets/luxtts") == {"engine": "luxtts", "voices": []}
    vivian = api.ok("GET", f"/profiles/{api.preset('qwen_custom_voice', 'Vivian')}")
    assert (vivian["default_engine"], vivian["language"]) == ("qwen_custom_voice", "zh")
