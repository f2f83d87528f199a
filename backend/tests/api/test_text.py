import pytest

from support import read_wav, silences


def preview(api, text, **fields):
    return api.ok("POST", "/text/preview", json={"text": text, **fields})


def test_a_preview_loads_no_model(start_api, tmp_path):
    api = start_api(VOICEBOX_MODELS_DIR=tmp_path / "none")
    text = "[laugh] It is 5 km. Go!"
    assert preview(api, text) == {
        "spoken": "It is five kilometers. Go!",
        "chunks": ["It is five kilometers. Go!"],
    }
    assert preview(api, text, engine="piper")["chunks"] == ["It is five kilometers.", "Go!"]
    assert preview(api, text, stream=True)["chunks"] == ["It is five kilometers.", "Go!"]
    assert preview(api, text, engine="chatterbox_turbo")["spoken"].startswith("[laugh] It")
    assert preview(api, "5 km", language="fr")["spoken"] == "cinq kilomètres"
    assert preview(api, "5 km", normalize_text=False)["spoken"] == "5 km"
    assert preview(api, "🙂") == {"spoken": "", "chunks": []}
    assert api.http.post("/text/preview", json={"text": "a", "engine": "x"}).status_code == 400
    assert not api.ok("GET", "/health")["model_loaded"]


def test_the_longest_text_fits_however_it_is_escaped(api):
    body = '{"text": "' + "\\ud83d\\ude42" * 999_999 + 'a"}'
    assert api.ok("POST", "/text/preview", content=body)["spoken"] == "a"


def test_the_engine_gets_what_the_preview_shows(api):
    profile_id = api.preset()
    takes = [
        api.speak(profile_id, "**$2** [cough] [sigh]", seed=1),
        api.speak(profile_id, "two dollars [cough]", seed=1, normalize_text=False),
        api.speak(profile_id, "**$2** [cough]", seed=1, normalize_text=False),
    ]
    assert takes[0] == takes[1] != takes[2]


def test_pauses_are_silence_of_their_length_at_any_speed(api):
    text = '[pause:1s] in [pause:12.5s] out <break time="500ms"/>'
    for speed in (1, 2):
        audio = read_wav(api.speak(api.preset(), text, speed=speed))
        assert audio.seconds == pytest.approx(14 + 0.6 / speed, abs=0.001)
        assert [length for _, length in silences(audio)] == pytest.approx([1, 12.5, 0.5], abs=0.03)


def test_the_dictionary_is_edited_used_and_kept(start_api):
    api = start_api()
    entry = api.ok("POST", "/pronunciations", json={"word": "nginx", "spoken": "engine 10"})
    path = f"/pronunciations/{entry['id']}"
    assert entry == api.ok("GET", path) and entry["match_case"] is False
    french = {"word": "nginx", "spoken": "ène-jinx", "language": "fr"}
    other = api.ok("POST", "/pronunciations", json=french)
    for bad in ({"word": "NGINX ", "spoken": "x"}, {"word": "y", "spoken": "?!"}):
        assert api.http.post("/pronunciations", json=bad).status_code == 400
    assert api.http.put(path, json=french).status_code == 400
    assert preview(api, "Nginx")["spoken"] == "engine ten"
    assert preview(api, "Nginx", language="fr")["spoken"] == "ène-jinx"
    entry = api.ok("PUT", path, json={"word": "nginx", "spoken": "engine X"})
    profile_id = api.preset()
    assert api.speak(profile_id, "nginx", seed=1) == api.speak(profile_id, "engine X", seed=1)
    api.server.stop()
    api = start_api()
    assert api.ok("GET", "/pronunciations") == [entry, other]
    api.ok("DELETE", path)
    assert preview(api, "nginx")["spoken"] == "nginx"
    assert [api.http.request(m, path).status_code for m in ("GET", "DELETE")] == [404, 404]
