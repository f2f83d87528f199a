"""Takes, effects and imported audio."""

import numpy as np
import pytest

from support import effect, encode, pitch, read_wav, tone, wav

HALF = effect("gain", gain_db=-6.0206)
ECHO = effect("delay", delay_seconds=1, feedback=0, mix=0.5)


def versions(api, generation_id):
    return api.ok("GET", f"/generations/{generation_id}/versions")


def apply(api, generation_id, *chain, **fields):
    path = f"/generations/{generation_id}/versions/apply-effects"
    return api.ok("POST", path, json={"effects_chain": chain, **fields})


@pytest.mark.frozen
def test_effects_add_a_version_that_plays_by_default(api):
    spoken = api.finish(api.preset())
    plain, timings = api.audio(f"/audio/{spoken}"), api.ok("GET", f"/audio/{spoken}/timings")
    added = apply(api, spoken, ECHO)
    original, listed = versions(api, spoken)
    assert listed == added and (added["label"], original["label"]) == ("version-2", "original")
    assert added["is_default"] and added["source_version_id"] == original["id"]
    item = api.ok("GET", f"/history/{spoken}")
    assert item["versions"] == [original, added] and item["active_version_id"] == added["id"]
    assert item["duration"] == api.audio(f"/audio/{spoken}").seconds > plain.seconds + 0.8
    assert api.ok("GET", f"/audio/{spoken}/timings") == timings

    quiet = apply(api, spoken, HALF, label="Quiet", set_as_default=False)
    halved = api.audio(f"/audio/version/{quiet['id']}").samples
    np.testing.assert_allclose(halved, plain.samples / 2, atol=1e-4)
    preview = api.http.post(f"/effects/preview/{spoken}", json={"effects_chain": [HALF]})
    assert preview.content == api.http.get(f"/audio/version/{quiet['id']}").content
    assert [v["is_default"] for v in versions(api, spoken)] == [False, True, False]

    base = f"/generations/{spoken}/versions"
    assert api.ok("PUT", f"{base}/{quiet['id']}/set-default")["is_default"]
    for version in (quiet, added):
        assert api.ok("DELETE", f"{base}/{version['id']}") == {"status": "deleted"}
        assert not list(api.server.data_dir.glob(version["audio_path"].replace(".wav", ".*")))
    assert api.ok("GET", f"/history/{spoken}")["duration"] == plain.seconds
    assert api.refusal("DELETE", f"{base}/{original['id']}")[0] == 400


def test_another_generation_s_version_is_not_found(api):
    mine, other = (api.finish(api.preset()) for _ in range(2))
    foreign, base = versions(api, other)[0]["id"], f"/generations/{mine}/versions"
    body = {"effects_chain": [], "source_version_id": foreign}
    assert api.refusal("POST", f"{base}/apply-effects", json=body)[0] == 404
    assert api.refusal("PUT", f"{base}/{foreign}/set-default")[0] == 404


def test_the_profile_s_effects_apply_on_every_route_unless_the_request_has_its_own(api):
    profile_id = api.preset()
    plain = read_wav(api.speak(profile_id, seed=1))
    shift = effect("pitch_shift", semitones=12)
    api.ok("PUT", f"/profiles/{profile_id}/effects", json={"effects_chain": [shift]})
    renamed = api.ok("PUT", f"/profiles/{profile_id}", json={"name": profile_id})
    assert renamed["effects_chain"] == [shift]
    request = {"profile_id": profile_id, "text": "one two three", "seed": 1}
    openai = {"model": "tts-1", "voice": profile_id, "input": "one two three", "seed": 1}
    for content in (
        api.speak(profile_id, seed=1),
        api.http.post("/generate/stream", json=request).content,
        api.http.post("/v1/audio/speech", json=openai | {"response_format": "wav"}).content,
    ):
        # To a semitone: on short pure tones the shifter is no more exact.
        assert pitch(read_wav(content)) == pytest.approx(2 * pitch(plain), rel=0.06)
    for chain in ([], [shift | {"enabled": False}]):
        spoken = api.finish(profile_id, seed=1, effects_chain=chain)
        assert np.array_equal(api.audio(f"/audio/{spoken}").samples, plain.samples)
        assert len(versions(api, spoken)) == 1


def test_another_take_keeps_the_effects_and_settings(api):
    spoken = api.finish(api.preset(), effects_chain=[ECHO], options={"word_seconds": 0.5})
    assert api.ok("POST", f"/generate/{spoken}/regenerate")["status"] == "generating"
    assert api.outcome(spoken)["status"] == "completed"
    made = versions(api, spoken)
    assert [v["label"] for v in made] == ["original", "version-2", "take-3", "version-4"]
    assert made[3]["is_default"] and made[3]["source_version_id"] == made[2]["id"]
    assert (made[3]["effects_chain"], made[2]["duration"]) == ([ECHO], 1.5)
    api.ok("DELETE", f"/history/{spoken}")
    assert not any((api.server.data_dir / version["audio_path"]).exists() for version in made)


def test_a_take_that_is_cancelled_or_killed_leaves_the_good_one(start_api):
    api = start_api()
    spoken = api.finish(api.preset(), options={"delay_seconds": 0.7})
    audio = api.http.get(f"/audio/{spoken}").content
    api.ok("POST", f"/generate/{spoken}/regenerate")
    frames = api.events(f"/generate/{spoken}/status")
    assert next(frames)["status"] == "generating"
    assert api.refusal("POST", f"/generate/{spoken}/regenerate")[0] == 400
    api.ok("POST", f"/generate/{spoken}/cancel")
    assert list(frames)[-1]["status"] == "failed"
    assert api.ok("DELETE", "/history/failed") == {"deleted": 0}
    api.ok("POST", f"/generate/{spoken}/regenerate")
    api.server.process.kill()
    api = start_api()
    assert api.outcome(spoken)["status"] == "completed"
    assert api.http.get(f"/audio/version/{versions(api, spoken)[0]['id']}").content == audio


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (effect("wah"), "Unknown effect 'wah'"),
        (effect("gain", volume=1), "gain has gain_db, not 'volume'"),
        (effect("gain", gain_db=41) | {"enabled": False}, "from -40 to 40"),
        (effect("gain", gain_db="3"), "must be a number"),
        (effect("gain", gain_db=True), "must be a number"),
    ],
)
def test_a_bad_chain_is_refused_wherever_it_is_sent(api, bad, cause):
    profile_id = api.preset()
    body = {"effects_chain": [bad], "name": "Bad", "profile_id": profile_id, "text": "Hi"}
    for route in ("POST /generate", "POST /effects/presets", f"PUT /profiles/{profile_id}/effects"):
        status, detail = api.refusal(*route.split(), json=body)
        assert status == 400 and cause in detail


def test_presets(api):
    kinds = api.ok("GET", "/effects/available")["effects"]
    assert kinds[4]["params"]["gain_db"].items() >= {"min": -40, "max": 40, "step": 0.5}.items()
    made = api.ok(
        "POST", "/effects/presets", json={"name": "A", "effects_chain": [{"type": "gain"}]}
    )
    assert made["effects_chain"] == [effect("gain")] and not made["is_builtin"]
    presets, path = api.ok("GET", "/effects/presets"), f"/effects/presets/{made['id']}"
    assert [p["name"] for p in presets[:4]] == ["Robotic", "Radio", "Echo Chamber", "Deep Voice"]
    assert api.ok("PUT", path, json={"description": "Mine"}) == made | {"description": "Mine"}
    for name in ("A", "Radio"):
        assert (
            api.refusal("POST", "/effects/presets", json={"name": name, "effects_chain": []})[0]
            == 400
        )
    for method in ("PUT", "DELETE"):
        assert api.refusal(method, f"/effects/presets/{presets[0]['id']}", json={})[0] == 400
    api.ok("DELETE", path)
    assert api.refusal("GET", path) == (404, "Preset not found")


@pytest.mark.frozen
def test_imported_audio_keeps_its_bytes_and_takes_effects_at_its_own_rate(api):
    content = encode("webm", "libopus", [tone(2, rate=48_000)] * 2)
    imported = api.imported(content, "C:\\music\\Thème.v2.WEBM")
    item, response = api.ok("GET", f"/history/{imported}"), api.http.get(f"/audio/{imported}")
    assert (item["text"], item["engine"], item["profile_name"]) == (
        "Thème.v2",
        "import",
        "Imported Audio",
    )
    assert item["duration"] == pytest.approx(2, abs=0.02)
    assert (response.content, response.headers["content-type"]) == (content, "audio/webm")
    exported = api.http.get(f"/history/{imported}/export-audio")
    assert exported.headers["content-disposition"] == (
        "attachment; filename=\"Themev2.wav\"; filename*=UTF-8''Th%C3%A8mev2.wav"
    )
    assert pitch(read_wav(exported.content)) == pytest.approx(220, abs=1)
    assert api.audio(f"/audio/version/{apply(api, imported, HALF)['id']}").rate == 48_000
    assert api.refusal("POST", f"/generate/{imported}/regenerate")[0] == 400
    for name, bad in (("a.txt", wav(tone(1))), ("a.wav", b""), ("a.mp3", b"not audio")):
        assert api.refusal("POST", "/generate/import", files={"file": (name, bad)})[0] == 400
