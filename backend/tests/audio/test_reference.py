import io
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import RATE, encode, read_wav, shared, tone, wav
from voicebox.audio.decode import decode
from voicebox.audio.reference import prepare_reference
from voicebox.errors import InvalidInput

FORMATS = [
    ("wav", "pcm_s24le"),
    ("mp3", "libmp3lame"),
    ("ipod", "aac"),
    ("adts", "aac"),
    ("flac", "flac"),
    ("ogg", "libopus"),
    ("webm", "libopus"),
]


def prepare(content):
    return prepare_reference(io.BytesIO(content))


@pytest.mark.parametrize(("container", "codec"), [*FORMATS, ("caf", "pcm_s16le")])
def test_each_format_gives_the_same_sound(container, codec):
    audio = prepare(encode(container, codec, [tone(3, rate=48_000)] * 2))
    assert (audio.rate, audio.seconds) == (RATE, pytest.approx(3, abs=0.1))
    assert audio.samples.std() == pytest.approx(0.3 / 2**0.5, rel=0.1)
    strongest = np.abs(np.fft.rfft(audio.samples)).argmax() / audio.seconds
    assert strongest == pytest.approx(220, abs=1)


def test_a_hot_offset_recording_is_centred_and_scaled():
    audio = prepare(encode("wav", "pcm_f32le", [tone(3, level=4, rate=48_000) + 1]))
    assert np.abs(audio.samples).max() == pytest.approx(0.95, abs=0.001)
    assert abs(audio.samples.mean()) < 0.001


def test_silence_is_trimmed_at_the_ends_only():
    quiet = np.zeros(20 * RATE, np.float32)
    samples = np.concatenate([quiet, tone(1), quiet[: 3 * RATE], tone(1), quiet])
    assert prepare(wav(samples)).seconds == pytest.approx(5.2)


@pytest.mark.parametrize("seconds", [2, 30])
def test_the_limits_themselves_are_allowed(seconds):
    assert prepare(wav(tone(seconds, level=0.015))).seconds == seconds


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: wav(tone(1.9)), "too short: 1.90 s"),
        (lambda: wav(tone(30.1)), "too long: 30.10 s"),
        (lambda: encode("flac", "flac", [tone(400, 0, rate=8000)], 8000), "over 300 s"),
        (lambda: encode("wav", "pcm_u8", [tone(3, rate=500)], 500), "at 500 Hz"),
        (lambda: wav(tone(3, level=0.013)), "too quiet"),
        (lambda: wav(tone(3, level=0)), "silent"),
        (lambda: wav(tone(0)), "no audio"),
        (lambda: encode("wav", "pcm_f32le", [tone(6) * np.float32("nan")]), "not numbers"),
        (lambda: b"These are words, not sound.", "could not decode"),
    ],
)
def test_refusals_name_their_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        prepare(content())


@given(st.sampled_from(FORMATS), st.integers(0, 2**32))
def test_a_damaged_file_is_read_or_refused(form, seed):
    content, chance = (
        bytearray(encode(*form, [tone(2.2, rate=16_000)], 16_000)),
        random.Random(seed),
    )
    for _ in range(4):
        content[chance.randrange(chance.choice([64, len(content)]))] = chance.randrange(256)
    try:
        audio = prepare(bytes(content))
    except InvalidInput as error:
        assert str(error).startswith(("could not decode", "the file ", "too "))
    else:
        assert 2 <= audio.seconds <= 30 and np.abs(audio.samples).max() <= 0.951


def test_every_shared_format_decodes_to_its_listed_length():
    folder = shared("audio-formats")
    lines = (folder / "SOURCES.md").read_text().splitlines()
    rows = [line.split("|") for line in lines if line.startswith("| `")]
    assert len(rows) > 20
    for _, name, _, _, _, seconds, *_ in rows:
        content = io.BytesIO((folder / name.strip(" `")).read_bytes())
        assert decode(content, RATE, 60).seconds == pytest.approx(float(seconds), abs=0.03), name


@pytest.mark.frozen
@pytest.mark.usefixtures("executable")
def test_every_shared_speech_clip_is_accepted(api):
    folder, profile_id = shared("speech"), api.profile()
    clips = [*folder.glob("*.flac"), *folder.glob("*.wav")]
    assert len(clips) > 30
    for clip in clips:
        text = clip.with_suffix(".txt").read_text()
        sample = api.upload(profile_id, clip.read_bytes(), clip.name, text).json()
        assert read_wav(api.http.get(f"/samples/{sample['id']}").content).seconds > 3, clip.name
        assert sample["warning"] is None
