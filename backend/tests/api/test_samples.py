import pytest

from support import read_wav, tone, wav

MB = 2**20


def test_a_sample_is_stored_edited_and_removed(api):
    profile_id = api.profile()
    sample = api.upload(profile_id, wav(tone(3)), name="../../naïve.mp3").json()
    del sample["warning"]
    assert sample == {
        "id": sample["id"],
        "profile_id": profile_id,
        "audio_path": f"profiles/{profile_id}/{sample['id']}.wav",
        "reference_text": "A steady tone.",
    }
    assert read_wav(api.http.get(f"/samples/{sample['id']}").content).seconds == 3
    assert api.ok("GET", f"/profiles/{profile_id}")["sample_count"] == 1

    path = f"/profiles/samples/{sample['id']}"
    edited = api.ok("PUT", path, json={"reference_text": "Hum."})
    assert "transcript" in edited.pop("warning")
    assert api.ok("GET", f"/profiles/{profile_id}/samples") == [edited]
    assert edited == sample | {"reference_text": "Hum."}
    api.ok("DELETE", path)
    assert not (api.server.data_dir / sample["audio_path"]).exists()
    assert api.http.delete(path).json() == {"detail": "Sample not found"}


@pytest.mark.parametrize(
    ("content", "text", "status", "cause"),
    [
        (lambda: wav(tone(1)), "Hi", 400, "Invalid reference audio: too short"),
        (lambda: b"", "Hi", 400, "Invalid reference audio: could not decode"),
        (lambda: wav(tone(3)), "a" * 1001, 422, "reference_text"),
        (lambda: bytes(50 * MB + 1), "Hi", 413, "50 MB"),
        (lambda: bytes(52 * MB), "Hi", 413, "50 MB"),
    ],
)
def test_a_refusal_names_its_cause_and_stores_nothing(api, content, text, status, cause):
    profile_id = api.profile()
    response = api.upload(profile_id, content(), text=text)
    assert response.status_code == status
    assert cause in str(response.json()["detail"])
    assert api.ok("GET", f"/profiles/{profile_id}/samples") == []
    assert not (api.server.data_dir / "profiles" / profile_id).exists()


def test_a_file_of_exactly_the_limit_is_taken(api):
    audio = wav(tone(3))
    padded = audio + b"JUNK" + (50 * MB - len(audio) - 8).to_bytes(4, "little")
    assert api.upload(api.profile(), padded.ljust(50 * MB, b"\0")).status_code == 200


def test_unknown_profile_and_missing_file(api):
    assert api.upload("nobody", wav(tone(3))).status_code == 400
    assert not (api.server.data_dir / "profiles/nobody").exists()
    response = api.http.post(f"/profiles/{api.profile()}/samples", data={"reference_text": "Hi"})
    assert response.json()["detail"][0]["loc"] == ["body", "file"]
