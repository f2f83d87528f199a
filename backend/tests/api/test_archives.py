import io
import json
import zipfile
from uuid import uuid4

import pytest
from PIL import Image

from support import effect, encode, tone, wav

ECHO = effect("delay", delay_seconds=0.2)


def picture(size=(1000, 500), kind="PNG", **options):
    Image.new("RGB", size, "teal").save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return buffer.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def load(api, kind, content):
    return api.ok("POST", f"/{kind}/import", files={"file": ("a.zip", content)})


def without(fields, *names):
    return {name: value for name, value in fields.items() if name not in names}


def stored(api):
    files = {path for path in api.server.data_dir.glob("*/**/*.*") if path.is_file()}
    return api.ok("GET", "/profiles"), api.ok("GET", "/history")["total"], files


def voice_of_0_5_0(name, **members):
    profile = {"name": name, "description": None, "language": "de"}
    manifest = {"version": "1.0", "profile": profile, "has_avatar": False}
    own = {"manifest.json": manifest, "samples.json": {"a.wav": "Hallo"}}
    return own | {"samples/a.wav": wav(tone(3))} | members


@pytest.mark.frozen
def test_an_avatar_is_upright_small_and_without_the_camera_s_notes(api):
    path, notes = f"/profiles/{(profile_id := api.profile())}/avatar", Image.Exif()
    notes.update({0x0112: 6, 0x010F: "A camera"})  # Turned a quarter, and its make.
    api.ok("POST", path, files={"file": ("a.webp", picture(kind="WEBP"))})
    api.ok("POST", path, files={"file": ("a.png", picture(kind="JPEG", exif=notes))})
    response = api.http.get(path)
    assert response.headers["content-type"] == "image/jpeg" and b"camera" not in response.content
    assert Image.open(io.BytesIO(response.content)).size == (256, 512)
    for bad in (
        b"<svg/>",
        picture(kind="GIF"),
        picture((64, 64))[:80],
        picture() + bytes(5 * 2**20),
    ):
        assert api.refusal("POST", path, files={"file": ("a.png", bad)})[0] == 400
    assert len(list(api.server.data_dir.glob(f"profiles/{profile_id}/*"))) == 1
    api.ok("DELETE", path)
    assert not list(api.server.data_dir.glob(f"profiles/{profile_id}/*"))
    assert [api.refusal(method, path)[0] for method in ("GET", "DELETE")] == [404, 404]


@pytest.mark.frozen
def test_a_profile_loses_nothing(api):
    name = f'Zoë "{uuid4().hex}" 声'
    first = api.profile(name=name, language="fr", personality="Dry.", default_engine="dummy")
    for hertz in (200, 310):
        api.upload(first, wav(tone(3, hertz=hertz) + 0.01), text=f"A tone of {hertz} hertz, é.")
    api.ok("POST", f"/profiles/{first}/avatar", files={"file": ("a", picture(kind="JPEG"))})
    api.ok("PUT", f"/profiles/{first}/effects", json={"effects_chain": [ECHO]})
    exported = api.http.get(f"/profiles/{first}/export")
    assert "%E5%A3%B0.voicebox.zip" in exported.headers["content-disposition"]
    second = load(api, "profiles", exported.content)
    assert second["name"] == f"{name} (1)"

    def whole(profile_id):
        fields = api.ok("GET", f"/profiles/{profile_id}")
        samples = api.ok("GET", f"/profiles/{profile_id}/samples")
        return (
            without(fields, "id", "name", "avatar_path", "created_at", "updated_at"),
            [(s["reference_text"], api.http.get(f"/samples/{s['id']}").content) for s in samples],
            api.http.get(f"/profiles/{profile_id}/avatar").content,
        )

    assert whole(second["id"]) == whole(first)
    members = unzipped(exported.content)
    assert all(f"samples/{n}" in members for n in json.loads(members["samples.json"]))
    assert "avatar.jpg" in members and json.loads(members["manifest.json"])["has_avatar"]


def test_presets_export_too_but_not_a_clone_without_samples(api):
    copy = load(
        api, "profiles", api.http.get(f"/profiles/{api.preset(voice='two')}/export").content
    )
    assert (copy["voice_type"], copy["preset_voice_id"]) == ("preset", "two")
    assert api.refusal("GET", f"/profiles/{api.profile()}/export")[0] == 400
    assert api.refusal("GET", "/profiles/none/export")[0] == 404


def test_a_voice_of_0_5_0_opens_even_when_zipped_again_by_hand(api):
    members = voice_of_0_5_0(name := uuid4().hex, **{"avatar.png": b"broken"})
    members["manifest.json"] = json.dumps(members["manifest.json"]).encode("utf-8-sig")
    nested = {f"My voice/{name}": content for name, content in members.items()}
    made = load(api, "profiles", zipped(nested | {"__MACOSX/My voice/._manifest.json": b"\0"}))
    assert [made[k] for k in ("name", "language", "sample_count", "avatar_path")] == [
        name,
        "de",
        1,
        None,
    ]


def test_a_generation_loses_nothing(api):
    first = api.finish(api.preset(), "Three short words", seed=7, speed=1.5, effects_chain=[ECHO])
    api.ok("POST", f"/generate/{first}/regenerate")
    api.outcome(first)
    api.ok("POST", f"/history/{first}/favorite")
    default = api.ok("GET", f"/generations/{first}/versions")[1]
    api.ok("PUT", f"/generations/{first}/versions/{default['id']}/set-default")
    exported = api.http.get(f"/history/{first}/export").content
    second = load(api, "history", exported)["id"]

    def whole(generation_id):
        item = api.ok("GET", f"/history/{generation_id}")
        ids = [None, *(version["id"] for version in item["versions"])]
        versions = [
            without(v, "id", "generation_id", "audio_path")
            | {"source_version_id": ids.index(v["source_version_id"])}
            | {"audio": api.http.get(f"/audio/version/{v['id']}").content}
            for v in item["versions"]
        ]
        own = without(item, "id", "audio_path", "created_at", "versions", "active_version_id")
        return own, versions, api.ok("GET", f"/audio/{generation_id}/timings")

    assert whole(second) == whole(first)
    api.ok("POST", f"/generate/{second}/regenerate")
    assert api.outcome(second)["status"] == "completed"
    *_, take, echoed = api.ok("GET", f"/generations/{second}/versions")
    assert (take["duration"], echoed["effects_chain"]) == (0.6, [ECHO])
    # Voicebox 0.5.0 takes the first WAV.
    assert next(c for n, c in unzipped(exported).items() if n.endswith(".wav")) == (
        api.http.get(f"/audio/{first}").content
    )


def test_imported_audio_comes_back_as_sent_and_has_a_wav_for_0_5_0(api):
    content = encode("mp3", "libmp3lame", [tone(1, rate=48_000)])
    exported = api.http.get(f"/history/{api.imported(content, 'a.mp3')}/export").content
    assert any(name.endswith(".wav") for name in unzipped(exported))
    assert api.http.get(f"/audio/{load(api, 'history', exported)['id']}").content == content


def test_a_generation_of_an_unknown_voice_is_not_given_to_another(api):
    generation = {"text": "Hi", "language": "en", "duration": 1, "seed": None, "instruct": None}
    manifest = {"version": "1.0", "generation": generation, "profile": {"name": "A stranger"}}
    made = load(api, "history", zipped({"manifest.json": manifest, "audio/../x.wav": wav(tone(1))}))
    assert made["profile_name"] == "A stranger" and api.audio(f"/audio/{made['id']}").seconds == 1
    assert made["profile_id"] not in [profile["id"] for profile in api.ok("GET", "/profiles")]


def test_a_bad_archive_names_its_fault_and_leaves_nothing(api):
    good, before = voice_of_0_5_0("Never"), stored(api)
    two = {"samples.json": {"a.wav": "One", "b.wav": "Two"}}
    generation = {"text": "Hi", "language": "en", "duration": 1}
    versions = [{"filename": name} for name in ("a.wav", "b.wav")]
    spoken = {"manifest.json": {"version": "1.0", "generation": generation, "versions": versions}}
    for kind, content, cause in (
        ("profiles", b"PK no", "not a zip"),
        ("profiles", zipped(without(good, "samples.json")), "lacks samples.json"),
        ("profiles", zipped(good | {"manifest.json": b"{"}), "manifest.json is not JSON"),
        ("profiles", zipped(good | two | {"samples/b.wav": wav(tone(1))}), "b.wav: Invalid ref"),
        ("profiles", zipped(good, zipfile.ZIP_BZIP2), "deflate"),
        (
            "profiles",
            zipped(good | {"samples/a.wav": bytes(201 * 2**20)}),
            "expands to over 200 MB",
        ),
        ("history", zipped(good), "manifest.json: generation: Field required"),
        ("history", zipped(spoken), "holds no audio"),
        ("history", zipped(spoken | {"audio/a.wav": wav(tone(1)), "audio/b.wav": b"?"}), "decode"),
    ):
        status, detail = api.refusal("POST", f"/{kind}/import", files={"file": ("a.zip", content)})
        assert status == 400 and cause in detail
    assert stored(api) == before
