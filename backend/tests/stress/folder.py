"""Checks a data folder from outside, as a kill left it."""

import io
import json
import shutil
import sqlite3
import tempfile
import wave
from contextlib import closing
from pathlib import Path

from voicebox.audio.decode import decode


def stored_files(data: Path) -> set[Path]:
    return set(filter(Path.is_file, (*data.glob("generations/**/*"), *data.glob("profiles/*/*"))))


def check_rows_and_files(data: Path, known_whole: set[Path]) -> set[Path]:
    """No row lacks its file, and no file under its final name is cut. Returns those of no row."""
    with tempfile.TemporaryDirectory() as copy:
        # Opening the original would do the recovery that the server has to do.
        for file in data.glob("library.db*"):
            shutil.copy(file, copy)
        with closing(sqlite3.connect(f"{copy}/library.db")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert database.execute("PRAGMA foreign_key_check").fetchall() == []
            paths = database.execute(
                "SELECT audio_path FROM samples UNION SELECT audio_path FROM versions UNION "
                "SELECT audio_path FROM generations WHERE status = 'completed'"
            ).fetchall()
    files, owned = stored_files(data), {data / path for (path,) in paths}
    timings = {path.with_suffix(".jsonl") for path in owned if path.parent.name == "generations"}
    assert not (owned | timings) - files, "A row lacks its file"
    for file in files - known_whole:
        if file.suffix != ".partial":
            _check_whole(file)
            known_whole.add(file)
    return {file for file in files if file.with_suffix(".wav") not in owned}


def _check_whole(file: Path) -> None:
    content, wav = file.read_bytes(), file.with_suffix(".wav")
    if file.suffix == ".jsonl":
        assert content.endswith(b"\n") and all(map(json.loads, content.splitlines())), file
    elif file == wav:
        with wave.open(io.BytesIO(content)) as header:
            assert 44 + 2 * header.getnframes() == len(content), file
    elif wav.exists():
        own, original = (decode(io.BytesIO(f.read_bytes()), 8000, 3600) for f in (file, wav))
        assert abs(own.seconds - original.seconds) < 0.01, file
