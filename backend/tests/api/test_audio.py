import pytest

from support import RATE, decoded


def test_stored_audio_comes_in_any_format_and_goes_with_its_generation(api):
    generation_id = api.finish(api.preset(), "a b c [pause:0.2s]")
    path = f"/audio/{generation_id}"
    for name in ("wav", "mp3", "opus", "ogg", "aac", "m4a", "m4b", "flac"):
        response = api.http.get(path, params={"format": name})
        assert f"{generation_id}.{name}" in response.headers["content-disposition"]
        tolerance = 0.043 if name in ("aac", "m4a", "m4b") else 1e-4
        assert decoded(response.content).seconds == pytest.approx(1.1, abs=tolerance), name
    pcm = api.http.get(path, params={"format": "pcm"}).content
    assert pcm == api.http.get(path).content[44:] and len(pcm) == 2 * round(1.1 * RATE)
    assert api.http.get(path, params={"format": "../x"}).status_code == 422
    api.ok("DELETE", f"/history/{generation_id}")
    assert not list(api.server.data_dir.rglob(f"{generation_id}*"))


def test_timings_and_subtitles(api):
    generation_id = api.finish(api.preset(), "# Tea\n\nIt is **$2**.", speed=2)
    path = f"/audio/{generation_id}/timings"
    assert api.ok("GET", path)["timings"] == [
        {"text": "Tea", "char_start": 2, "char_end": 5, "start": 0, "end": 0.15},
        {"text": "It", "char_start": 7, "char_end": 9, "start": 0.5, "end": 0.65},
        {"text": "is", "char_start": 10, "char_end": 12, "start": 0.65, "end": 0.8},
        {"text": "$2", "char_start": 15, "char_end": 17, "start": 0.8, "end": 1.1},
    ]
    srt, vtt = (api.http.get(path, params={"format": kind}) for kind in ("srt", "vtt"))
    assert srt.text.endswith("2\n00:00:00,500 --> 00:00:01,100\nIt is $2.\n\n")
    assert vtt.text.startswith("WEBVTT\n\n00:00:00.000 --> 00:00:00.150\nTea\n\n")
    assert vtt.headers["content-type"].startswith("text/vtt")
    (api.server.data_dir / f"generations/{generation_id}.jsonl").unlink()
    assert "without timings" in api.http.get(path).json()["detail"]
