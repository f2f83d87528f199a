"""The decoder that is kept between uploads."""

import errno
import io
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from gate.server import wait_until
from support import has_ended, read_wav, tone, wav
from voicebox.audio import confined, decoder_process
from voicebox.errors import InvalidInput

CLIP = wav(tone(3))


class Held(io.BytesIO):
    """An upload that is read only once the test lets it go."""

    def __init__(self):
        super().__init__(CLIP)
        self.asked, self.released = threading.Event(), threading.Event()

    def read(self, size):
        self.asked.set()
        assert self.released.wait(30)
        return super().read(size)


@pytest.fixture
def decoder():
    with closing(confined.Decoder()) as decoder:
        yield decoder
    assert not processes()


def processes():
    children = psutil.Process().children()
    return [p for p in children if not has_ended(p) and p.cmdline()[-1:] == ["decode"]]


def decode_clip(decoder):
    assert decoder.checked_seconds(io.BytesIO(CLIP)) == 3
    return processes()


def test_one_process_serves_every_form_and_outlives_the_thread_that_asked(decoder, tmp_path):
    assert not processes()
    with ThreadPoolExecutor() as pool:
        (kept,) = pool.submit(decode_clip, decoder).result()
    (path := tmp_path / "long.wav").write_bytes(content := wav(tone(20, hertz=333)))
    with path.open("rb") as upload, (tmp_path / "out.wav").open("wb") as output:
        assert decoder.write_wav(upload, output) == 20
        assert not [file for file in kept.open_files() if str(tmp_path) in file.path]
    assert (tmp_path / "out.wav").read_bytes() == content
    assert read_wav(decoder.reference_wav(io.BytesIO(CLIP))).seconds == 3
    assert processes() == [kept]


def test_a_death_fails_only_the_upload_in_hand_and_none_waits_for_another(decoder):
    (idle,) = decode_clip(decoder)
    idle.kill()
    with ThreadPoolExecutor() as pool:
        crashing = pool.submit(decoder.checked_seconds, held := Held())
        assert held.asked.wait(30)
        (busy,) = processes()
        (other,) = set(decode_clip(decoder)) - {busy}
        busy.kill()
        held.released.set()
        with pytest.raises(InvalidInput, match="ended with code"):
            crashing.result()

        slow = pool.submit(decoder.checked_seconds, held := Held())
        assert held.asked.wait(30)
        (newest,) = set(decode_clip(decoder)) - {other}
        held.released.set()
        assert slow.result() == 3
    assert processes() == [newest]


def test_a_refusal_or_a_full_disk_ends_the_process(decoder):
    class Full(io.BytesIO):
        def write(self, content):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(InvalidInput, match=r"Invalid audio: .* it is damaged"):
        decoder.checked_seconds(io.BytesIO())
    assert not processes()
    with pytest.raises(OSError, match="No space"):
        decoder.write_pcm(io.BytesIO(CLIP), Full())
    assert not processes()


@pytest.mark.parametrize("limit", ["MAX_PROCESSOR_SECONDS", "MAX_SECONDS"])
def test_each_upload_has_the_time_limits_to_itself(decoder, monkeypatch, limit):
    (kept,) = decode_clip(decoder)
    monkeypatch.setattr(decoder_process, "POLL_SECONDS", 0.0001)
    monkeypatch.setattr(decoder_process, "EARNING_BYTES", float("inf"))
    # Less than its start has already taken.
    monkeypatch.setattr(decoder_process, "MAX_PROCESSOR_SECONDS", 0.9 * sum(kept.cpu_times()[:2]))
    assert decode_clip(decoder) == [kept]
    monkeypatch.setattr(decoder_process, limit, 0.001)
    with pytest.raises(InvalidInput, match="far longer"):
        decoder.checked_seconds(io.BytesIO(wav(tone(300))))
    assert not processes()


def test_a_process_that_is_large_or_long_unused_is_not_kept(decoder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(decoder_process, "MAX_IDLE_MEMORY_BYTES", 1)
        assert not decode_clip(decoder)
    assert decode_clip(decoder)
    monkeypatch.setattr(confined, "IDLE_SECONDS", 0.05)
    decoder.checked_seconds(io.BytesIO(CLIP))
    assert wait_until(lambda: not processes(), 10)
