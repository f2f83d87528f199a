import io
import tracemalloc
from tempfile import TemporaryFile

import numpy as np
import pytest

from support import RATE, effect, pitch, read_wav, tone, wav
from voicebox.audio.mixdown import Timeline
from voicebox.utterance import Audio


@pytest.fixture(scope="module")
def ramp(api):
    """Two seconds whose level tells the time."""
    return api.imported(wav(np.linspace(0, 0.8, 2 * RATE, endpoint=False, dtype=np.float32)))


class Story:
    def __init__(self, api, name="A story"):
        self.api, self.path = (
            api,
            f"/stories/{api.ok('POST', '/stories', json={'name': name})['id']}",
        )

    def add(self, generation_id, **fields):
        return self.api.ok(
            "POST", f"{self.path}/items", json={"generation_id": generation_id, **fields}
        )

    def edit(self, item, action, method="PUT", **fields):
        return self.api.ok(method, f"{self.path}/items/{item['id']}/{action}", json=fields)

    def refusal(self, item, action, method="PUT", **fields):
        return self.api.refusal(method, f"{self.path}/items/{item['id']}/{action}", json=fields)[0]

    def starts(self):
        return [item["start_time_ms"] for item in self.api.ok("GET", self.path)["items"]]

    def mixdown(self):
        return self.api.audio(f"{self.path}/export-audio")


@pytest.mark.frozen
def test_the_mixdown_honours_starts_trims_and_volumes(api, ramp):
    story = Story(api)
    item = story.add(ramp, start_time_ms=500)
    story.edit(item, "trim", trim_start_ms=1000, trim_end_ms=500)
    copy = story.edit(item, "duplicate", "POST")
    assert copy["start_time_ms"] == 1200
    story.edit(copy, "volume", volume=0.5)
    muted = story.edit(story.edit(item, "duplicate", "POST"), "move", start_time_ms=0, track=-1)
    story.edit(muted, "volume", volume=0)
    mixed = story.mixdown()
    assert (mixed.rate, mixed.seconds) == (RATE, 1.7)
    levels = [mixed.samples[round(t * RATE)] for t in (0.25, 0.5, 0.75, 1.1, 1.2)]
    assert levels == pytest.approx([0, 0.4, 0.5, 0, 0.2], abs=1e-3)


def test_a_split_sounds_the_same_and_a_loud_sum_is_scaled_down(api, ramp):
    story = Story(api)
    item, whole = story.add(ramp), story.mixdown()
    assert [story.refusal(item, "split", "POST", split_time_ms=ms) for ms in (0, 2000)] == [404] * 2
    left, right = story.edit(item, "split", "POST", split_time_ms=700)
    assert (left["id"], left["trim_end_ms"], right["start_time_ms"]) == (item["id"], 1300, 700)
    assert np.array_equal(story.mixdown().samples, whole.samples)
    story.edit(right, "volume", volume=2)
    loud = story.mixdown().samples
    assert (loud[-1], loud[RATE]) == pytest.approx((1, 0.5), abs=1e-3)


def test_laying_out(api, ramp):
    story, spoken = Story(api), api.finish(api.preset())
    first, second = story.add(ramp), story.add(spoken)
    assert story.add(ramp, start_time_ms=9) == first and second["start_time_ms"] == 2200
    story.edit(first, "split", "POST", split_time_ms=500)
    order = {"generation_ids": [spoken, ramp]}
    api.ok("PUT", f"{story.path}/items/reorder", json=order)
    assert story.starts() == [0, 1100, 1800]
    updates = [{"generation_id": ramp, "start_time_ms": 5000}]
    api.ok("PUT", f"{story.path}/items/times", json={"updates": updates})
    assert story.starts() == [0, 5000, 5700]
    updates = [updates[0] | {"start_time_ms": 1}, {"generation_id": "no", "start_time_ms": 1}]
    assert api.refusal("PUT", f"{story.path}/items/times", json={"updates": updates})[0] == 400
    assert (
        api.refusal("PUT", f"{story.path}/items/reorder", json={"generation_ids": [ramp]})[0] == 400
    )
    assert story.refusal(second, "trim", trim_start_ms=400, trim_end_ms=500) == 404
    assert story.refusal(second, "move", start_time_ms=24 * 3_600_000) == 400
    assert story.refusal(second, "move", start_time_ms=10**15) == 422
    assert story.starts() == [0, 5000, 5700]
    assert api.ok("GET", "/stories")[0]["item_count"] == 3
    api.ok("DELETE", f"/history/{spoken}")
    api.ok("DELETE", f"{story.path}/items/{first['id']}")
    assert story.starts() == [5700]
    assert api.ok("PUT", story.path, json={"name": "B"})["name"] == "B"
    api.ok("DELETE", story.path)
    assert api.refusal("GET", story.path)[0] == 404 and api.ok("GET", f"/history/{ramp}")


def test_a_pinned_version_stays_when_the_default_changes(api):
    story, source = Story(api), api.imported(wav(tone(1)))
    item, base = story.add(source), f"/generations/{source}/versions"
    chain = [effect("pitch_shift", semitones=12), effect("delay", feedback=0)]
    api.ok("POST", f"{base}/apply-effects", json={"effects_chain": chain})
    assert pitch(story.mixdown()) == pytest.approx(440, abs=3)
    pinned = story.edit(item, "version", version_id=item["active_version_id"])
    assert (pinned["duration"], len(pinned["versions"])) == (1, 2)
    assert pitch(story.mixdown()) == 220
    assert story.refusal(item, "version", version_id="another") == 404
    api.ok("DELETE", f"{base}/{pinned['version_id']}")
    assert story.mixdown().seconds == pytest.approx(1.3, abs=0.01)


def test_a_clip_that_cannot_be_read_is_named(api):
    story, spoken = Story(api), api.finish(api.preset(), "The lost line")
    assert api.refusal("GET", f"{story.path}/export-audio") == (400, "The story has no audio")
    (api.server.data_dir / story.add(spoken)["audio_path"]).unlink()
    status, detail = api.refusal("GET", f"{story.path}/export-audio")
    assert status == 400 and "'The lost line' at 0 s" in detail


def test_a_long_timeline_is_never_in_memory():
    with TemporaryFile() as scratch:
        tracemalloc.start()
        timeline, size = Timeline(scratch), 0
        timeline.add([Audio(tone(1), RATE)], 1_799_000, (0, None), 1)
        for block in timeline.wav():
            size += len(block)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert size == timeline.wav_bytes == 44 + 2 * 1800 * RATE and peak < 10 * 2**20


def test_its_wav_is_the_encoder_s():
    timeline = Timeline(io.BytesIO())
    timeline.add([read_wav(content := wav(tone(1)))], 0, (0, None), 1)
    assert b"".join(timeline.wav()) == content
