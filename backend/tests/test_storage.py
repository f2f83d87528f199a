"""Disks that are full or take no writes, and what a kill leaves on them."""

import re
import subprocess
from contextlib import closing, suppress

import psutil
import pytest

from stress.folder import check_rows_and_files
from support import Api, serving, tone, wav
from voicebox.library import generations, profiles, samples
from voicebox.library.library import Library
from voicebox.library.profiles import ProfileDraft
from voicebox.library.pronunciations import PronunciationDraft
from voicebox.library.reserve import Reserve


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def refusal(response):
    assert response.status_code == 507, response.text
    return response.json()["detail"]


def until_refused(request):
    """SQLite first uses up the room that its files already have."""
    return refusal(next(r for r in (request() for _ in range(500)) if r.is_error))


@pytest.mark.frozen
def test_a_full_disk_is_a_clear_error_and_can_be_cleared(start_api, sandbox, tmp_path):
    disk = sandbox.mount_disk(tmp_path / "data", megabytes=12)
    api = start_api(program=sandbox.program)
    profile_id = api.profile(default_engine="dummy")
    api.upload(profile_id, wav(tone(3)))
    kept, spare = api.finish(profile_id), api.finish(profile_id, "word " * 200)
    audio = api.http.get(f"/audio/{kept}").content
    too_long = api.submit(profile_id, "word " * 2000)
    assert api.outcome(too_long)["error"].startswith("The disk is full")
    running = api.start_faulty(profile_id)

    fill(disk)
    assert "disk is full" in until_refused(lambda: api.http.post(f"/history/{kept}/favorite"))
    assert "disk is full" in refusal(api.post_generate(profile_id))
    assert "disk is full" in refusal(api.upload(profile_id, wav(tone(3))))
    for form in ("mp3", "m4a", "flac"):
        assert "disk is full" in refusal(api.http.get(f"/audio/{kept}?format={form}"))
    assert api.http.get(f"/audio/{kept}").content == audio
    api.ok("POST", f"/generate/{running}/cancel")
    api.ok("DELETE", f"/history/{spare}")
    assert api.speak(profile_id)
    assert not check_rows_and_files(disk, set())

    api.server.stop()
    fill(disk)
    api = start_api(program=sandbox.program)
    assert api.http.get(f"/audio/{kept}").content == audio
    assert api.outcome(running)["error"] == "Generation cancelled"


@pytest.mark.parametrize("thing", ["pronunciation", "clip"])
def test_small_deletions_also_get_the_reserve_of_a_full_disk(tmp_path, monkeypatch, thing):
    with closing(Library(tmp_path)) as library:
        library.recover()
        entry = library.pronunciations.create(PronunciationDraft(word="SQL", spoken="sequel"))
        voice = library.profiles.create(ProfileDraft(name="a", language="en", voice_type="cloned"))
        story, spoken = (
            library.stories.create("a", None),
            library.generations.create(voice.id, "Hi", {}),
        )
        clip = library.story_items.add(story.id, spoken.id, 0, 0)
        assert (tmp_path / ".reserve").exists()
        monkeypatch.setattr(Reserve, "_free_bytes", lambda _: 0)
        if thing == "clip":
            library.story_items.remove(story.id, clip.id)
        else:
            library.pronunciations.delete(entry.id)
        assert not (tmp_path / ".reserve").exists()


def test_folders_that_turn_read_only_fail_only_what_writes(start_api, sandbox):
    api = start_api(program=sandbox.program)
    profile_id, data = api.profile(default_engine="dummy"), api.server.data_dir
    api.upload(profile_id, wav(tone(3)))
    kept = api.finish(profile_id)
    with sandbox.read_only(data):
        failed = api.submit(profile_id)
        assert "read-only" in api.outcome(failed)["error"]
        assert "read-only" in refusal(api.upload(profile_id, wav(tone(3))))
        assert api.http.get(f"/audio/{kept}").status_code == 200
    api.ok("POST", f"/generate/{failed}/retry")
    assert api.outcome(failed)["status"] == "completed"
    assert not check_rows_and_files(data, set())


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux")
def test_jobs_end_even_while_the_database_takes_no_writes(start_api):
    api = start_api()
    profile_id, server = api.preset(), api.own_process()
    running, queued = api.start_faulty(profile_id), api.submit(profile_id)
    limits = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    assert "disk I/O error" in refusal(api.http.post(f"/generate/{running}/cancel"))
    assert "disk I/O error" in api.outcome(queued)["error"]
    assert [item["status"] for item in api.ok("GET", "/history")["items"]] == ["failed"] * 2
    server.rlimit(psutil.RLIMIT_FSIZE, limits)
    api.ok("POST", f"/generate/{queued}/retry")
    assert api.outcome(queued)["status"] == "completed"
    api.server.process.kill()
    assert start_api().outcome(running)["error"] == "Generation cancelled"


@pytest.mark.frozen
@pytest.mark.parametrize("is_new", [True, False])
def test_starting_on_a_read_only_disk_is_one_line(sandbox, tmp_path, is_new):
    (data := tmp_path / "data").mkdir()
    if not is_new:
        Library(data).close()
    with sandbox.read_only(data):
        command = [sandbox.program, "--port=0", f"--data-dir={data}"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert re.fullmatch(rf"voicebox-server: .*{data}.*read-only.*\n", result.stderr)


def test_the_next_start_finishes_deletions_and_spares_other_programs_files(tmp_path, monkeypatch):
    for module in (generations, profiles, samples):  # As if killed after each commit.
        monkeypatch.setattr(module, "remove_loose", lambda *_: None)
    with closing(Library(tmp_path)) as library:
        drafts = (ProfileDraft(name=name, language="en", voice_type="cloned") for name in "ab")
        kept, deleted = (library.profiles.create(draft).id for draft in drafts)
        stays, goes, _ = (library.samples.add(id, b"", "Hi") for id in (kept, kept, deleted))
        spoken = library.generations.create(kept, "Hi", {}).id
        library.generations.complete(library.generations.get(spoken), 1, None)
        (tmp_path / "generations").mkdir()
        for name in (f"{spoken}.wav", f"{spoken}.mp3", "of-voicebox-0.5.0.wav"):
            (tmp_path / "generations" / name).touch()
        library.samples.delete(goes.id)
        library.profiles.delete(deleted)
        library.generations.delete(spoken)
        assert len(list(tmp_path.glob("*/**/*.*"))) == 6
        library.recover()
    left = {str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/**/*.*")}
    assert left == {stays.audio_path, "generations/of-voicebox-0.5.0.wav"}


def test_a_data_folder_can_be_moved_and_have_any_name(tmp_path):
    (first := tmp_path / "data/données 数据").mkdir(parents=True)
    with serving(Api(first)) as api:
        profile_id = api.profile(default_engine="dummy")
        api.upload(profile_id, wav(tone(3)))
        generation_id = api.finish(profile_id, seed=1)
    with serving(Api(first.rename(tmp_path / "moved"))) as api:
        assert api.http.get(f"/audio/{generation_id}").content == api.speak(profile_id, seed=1)
