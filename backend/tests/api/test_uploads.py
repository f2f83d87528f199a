"""Uploads that are made to cost much, or to reach beyond themselves."""

import io
import socket
import struct

import av
import numpy as np
import pytest

from support import encode, read_wav, tone, wav

pytestmark = pytest.mark.frozen


def silent_flac(seconds, rate, layout):
    with av.open(buffer := io.BytesIO(), "w", "flac") as container:
        stream = container.add_stream("flac", rate=rate, layout=layout)
        silence = np.zeros((1, rate * stream.layout.nb_channels), np.int16)
        for second in range(seconds):
            frame = av.AudioFrame.from_ndarray(silence, "s16", layout)
            frame.sample_rate, frame.pts = rate, second * rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return buffer.getvalue()


def m4a_claiming(packets):
    content = bytearray(encode("ipod", "aac", [tone(0.1, rate=8000)], 8000))
    struct.pack_into(">II", content, content.index(b"stsz") + 8, 1, packets)
    struct.pack_into(">I", content, content.index(b"stts") + 12, packets)
    struct.pack_into(">I", content, content.index(b"stsc") + 16, packets)
    return bytes(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: silent_flac(2 * 3600, 8000, "mono"), "over 300 s"),
        (lambda: silent_flac(45, 384_000, "7.1"), "too long for its rate and channels"),
        (lambda: m4a_claiming(40_000_000), "far more memory"),
    ],
)
def test_a_small_file_that_expands_is_refused_at_no_cost_to_the_server(api, content, cause):
    profile_id, before = api.profile(), api.own_process().memory_info().rss
    response = api.upload(profile_id, content())
    assert response.status_code == 400 and cause in response.text
    assert api.own_process().memory_info().rss - before < 20 * 2**20
    assert not [process for process in api.family() if "decode" in process.cmdline()]


def test_uploads_of_every_kind_share_one_decoder(api):
    api.upload(api.profile(), b"")  # A refusal ends the one that other tests have used.
    api.upload(profile_id := api.profile(), wav(tone(3)))
    (kept,) = api.decoders()
    for kind, owner in (("history", api.imported(wav(tone(3)))), ("profiles", profile_id)):
        archive = api.http.get(f"/{kind}/{owner}/export").content
        api.ok("POST", f"/{kind}/import", files={"file": ("a.zip", archive)})
    assert api.decoders() == [kept]


def test_a_video_gives_its_sound(api):
    with av.open(buffer := io.BytesIO(), "w", "mp4") as container:
        video = container.add_stream("mpeg4", rate=1, width=64, height=64)
        audio = container.add_stream("aac", rate=24_000, layout="mono")
        sound = av.AudioFrame.from_ndarray(tone(3)[None], "fltp", "mono")
        sound.sample_rate, sound.pts = 24_000, 0
        for stream, frame in ((video, av.VideoFrame(64, 64, "yuv420p")), (audio, sound)):
            container.mux([*stream.encode(frame), *stream.encode(None)])
    assert api.upload(api.profile(), buffer.getvalue()).status_code == 200


def test_an_upload_cannot_make_the_decoder_open_a_file_or_an_address(api):
    (private := api.server.data_dir / "private.wav").write_bytes(wav(tone(3)))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/private.wav"
        for target in ("private.wav", private, private.as_uri(), address):
            lists = {
                "a.ffconcat": f"ffconcat version 1.0\nfile {target}\n",
                "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{target}\n#EXT-X-ENDLIST",
            }
            for name, content in lists.items():
                assert "could not decode" in api.upload(api.profile(), content.encode(), name).text
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_an_endless_upload_is_answered_while_it_is_still_being_sent(api):
    with socket.create_connection(("127.0.0.1", api.server.port), timeout=30) as connection:
        part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        connection.sendall(
            f"POST /profiles/{api.profile()}/samples HTTP/1.1\r\nHost: localhost\r\n".encode()
            + b"Content-Type: multipart/form-data; boundary=b\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        for chunk in (part, *[bytes(2**20)] * 52):
            connection.sendall(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_file_smaller_than_any_buffer_is_read_whole(api):
    content = encode("flac", "flac", [np.repeat(np.float32([0.3, -0.3] * 3), 4608)], 9216)
    # Without the 8 KB of padding that follows its header.
    small = content[:4] + b"\x80" + content[5:42] + content[content.index(b"\xff\xf8") :]
    assert len(small) < 4096
    sample = api.upload(api.profile(), small).json()
    assert read_wav(api.http.get(f"/samples/{sample['id']}").content).seconds == 3
