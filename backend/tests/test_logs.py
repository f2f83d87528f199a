import logging
import sys
from contextlib import suppress

import httpx
import pytest

from support import child, tone, wav
from voicebox import logs

SECRET = "Zebracorn"


@pytest.mark.frozen
def test_the_log_tells_what_happened_but_not_what_was_said(start_api):
    api = start_api()
    profile_id = api.profile(name=SECRET, default_engine="dummy")
    api.upload(profile_id, wav(tone(3)), f"{SECRET}.wav", SECRET)
    api.upload(profile_id, SECRET.encode())
    api.http.get(f"/{SECRET}?search={SECRET}")
    ids = []
    for fault in (None, "raise", "crash", "silence", "out_of_memory"):
        options = {"fault": fault, "fault_chunk": 1}
        body = {"profile_id": profile_id, "text": f"{SECRET}.\n\n" * 2, "options": options}
        ids.append(api.submit(instruct=SECRET, **body))
        api.outcome(ids[-1])
        with suppress(httpx.RemoteProtocolError):
            api.http.post("/generate/stream", json=body)
    api.server.stop()
    written = (api.server.data_dir / "logs/server.log").read_text()
    assert all(part in written for part in (*ids, "exit code 70", "in _suffer", "RuntimeError"))
    assert SECRET not in written + api.server.log.read_text()


def test_no_message_of_an_exception_or_its_causes_is_logged():
    try:
        try:
            {}[SECRET]
        except KeyError as error:
            raise ValueError(SECRET) from error
    except ValueError:
        record = logging.LogRecord("asyncio", 40, "", 0, f"Lost\n{SECRET}", (), sys.exc_info())
    text = logs.Discreet().format(record)
    assert all(part in text for part in ("Lost", "KeyError", "ValueError")) and SECRET not in text


def test_the_log_rotates(tmp_path):
    code = (
        "import logging, pathlib, sys; from voicebox.logs import start_logging;"
        "start_logging(pathlib.Path(sys.argv[1]));"
        "[logging.getLogger('voicebox').info('x' * 1000) for _ in range(6000)]"
    )
    with child(sys.executable, "-c", code, tmp_path) as writer:
        assert writer.wait(60) == 0
    sizes = [file.stat().st_size for file in (tmp_path / "logs").iterdir()]
    assert len(sizes) == logs.OLDER_FILES + 1 and max(sizes) <= logs.MAX_FILE_BYTES
