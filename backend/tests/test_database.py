import json
from contextlib import closing

import pytest

from voicebox.errors import VoiceboxError
from voicebox.library.database import DATABASE_FILE, Database, insert
from voicebox.library.migrations import MIGRATIONS
from voicebox.models.dummy import DummyOptions

FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')"
SECOND = "ALTER TABLE notes ADD stars DEFAULT 3"


def rows(folder, *migrations):
    with closing(Database(folder, migrations)) as database:
        return [tuple(row) for row in database.query("SELECT * FROM notes")]


def test_each_migration_runs_once_and_keeps_the_rows(tmp_path):
    assert rows(tmp_path, FIRST) == [("kept",)]
    assert rows(tmp_path, FIRST, SECOND) == rows(tmp_path, FIRST, SECOND) == [("kept", 3)]


def test_a_failed_migration_changes_nothing(tmp_path):
    with pytest.raises(VoiceboxError, match="syntax error"):
        rows(tmp_path, FIRST, "DELETE FROM notes; NONSENSE")
    assert rows(tmp_path, FIRST) == [("kept",)]


def test_a_newer_or_foreign_file_is_refused_and_untouched(tmp_path):
    rows(tmp_path, FIRST, SECOND)
    with pytest.raises(VoiceboxError, match="newer version"):
        rows(tmp_path, FIRST)
    (tmp_path / DATABASE_FILE).write_text("notes " * 100)
    with pytest.raises(VoiceboxError, match="not a database"):
        rows(tmp_path, FIRST)
    assert (tmp_path / DATABASE_FILE).read_text() == "notes " * 100


def test_a_folder_from_the_first_schema_opens_whole_and_its_jobs_retry(start_api, tmp_path):
    (data := tmp_path / "data").mkdir()
    settings = {
        "language": "en",
        "engine": "dummy",
        "seed": 1,
        "instruct": None,
        "model_size": None,
    }
    settings["options"] = DummyOptions().model_dump()
    preset = {"voice_type": "preset", "preset_engine": "dummy", "preset_voice_id": "one"}
    with closing(Database(data, MIGRATIONS[:1])) as database, database.transaction() as connection:
        profile = {"id": "p", "name": "P", "language": "en", "created_at": "1", "updated_at": "1"}
        insert(connection, "profiles", profile | preset)
        row = {"id": "g", "profile_id": "p", "status": "failed", "created_at": "1", "text": "a b"}
        insert(connection, "generations", row | {"settings": json.dumps(settings)})
        done = {"id": "d", "status": "completed", "audio_path": "generations/d.wav", "duration": 2}
        insert(connection, "generations", row | done | {"settings": settings, "text": "Old words"})
    api = start_api()
    assert api.ok("GET", "/pronunciations") == []
    (item,) = api.ok("GET", "/history?search=words")["items"]
    (version,) = item["versions"]
    assert (version["label"], version["audio_path"]) == ("original", "generations/d.wav")
    assert version["is_default"] and item["active_version_id"] == version["id"]
    api.ok("POST", "/generate/g/retry")
    assert api.outcome("g")["duration"] == 0.6
