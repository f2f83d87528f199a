"""The parts of a fit, on the real weights. api/test_cloning.py runs a whole one."""

import gc
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soxr
import torch

from support import RATE, installed, wav
from voicebox.engines import unfinished
from voicebox.engines.base import Context
from voicebox.engines.kokoro.cloning import fit, gradients, spectra
from voicebox.engines.kokoro.engine import KokoroEngine
from voicebox.errors import EngineFailed
from voicebox.models.kokoro import KOKORO
from voicebox.nn.conv import IDENTITY, Convolution, FoldedSnake
from voicebox.nn.precision import FLOAT32, fastest
from voicebox.utterance import Recording, Utterance, Voice

TEXT = "Bring a warm coat, because the wind is cold on the upper deck."
OTHER = "Six purple fish swam slowly under the old ship, looking for food."


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    return Context(installed(KOKORO), tmp_path_factory.mktemp("converted"), lambda: None)


@pytest.fixture(scope="module")
def engine(context):
    return KokoroEngine(context)


@pytest.fixture(scope="module")
def reading(engine):
    return say(engine, Voice("bm_george", ("voices/bm_george.bin",)), TEXT)


@pytest.fixture
def voice(tmp_path, reading, monkeypatch):
    monkeypatch.setattr(fit, "STEPS", 3)
    (tmp_path / "sample.wav").write_bytes(wav(reading))
    recordings = (Recording(str(tmp_path / "sample.wav"), TEXT),)
    return Voice(files=KOKORO.files_to_hear("en"), recordings=recordings, language="en")


def say(engine, voice, text):
    (take,) = engine.speak(Utterance(text, voice), engine.prepare(voice))
    return take.audio.samples


def mels(samples):
    return spectra.Mels()(torch.tensor(samples, dtype=torch.float32))


@pytest.mark.parametrize(("taps", "dilation"), [(1, 1), (3, 5), (7, 3), (11, 1)])
@pytest.mark.parametrize("is_snake", [False, True])
def test_gradients_are_those_of_the_plain_convolution(taps, dilation, is_snake):
    torch.manual_seed(0)
    plain = Convolution(torch.randn(72, 64, taps) / 20, torch.randn(72), dilation)
    tuned = gradients.TwoWayConv(fastest(plain, FLOAT32), plain.weight, FLOAT32)
    x, scale, shift = inputs = [torch.randn(*s, requires_grad=True) for s in ((99, 64), [64], [64])]
    weights = torch.randn(99, 72)

    def slopes(conv, activation):
        total = (conv(x, activation) * weights).sum()
        return torch.autograd.grad(total, inputs if is_snake else x)

    def snake(rows):
        return rows * scale + shift + (rows * scale + shift).sin() ** 2

    wanted = slopes(plain, snake if is_snake else IDENTITY)
    found = slopes(tuned, FoldedSnake(scale, shift) if is_snake else IDENTITY)
    torch.testing.assert_close(found, wanted, atol=1e-3, rtol=1e-3)


def test_alignment_follows_a_reading_through_an_added_pause(reading):
    cut, added = 60, 50
    parts = (
        reading[: cut * spectra.HOP],
        np.zeros(added * spectra.HOP),
        reading[cut * spectra.HOP :],
    )
    ours = mels(reading)
    frames, _ = spectra.align(ours, mels(0.2 * np.concatenate(parts)))
    true = torch.arange(len(ours)) + added * (torch.arange(len(ours)) >= cut)
    assert ((frames - true).abs() <= 1)[spectra.is_loud(ours)].float().mean() > 0.95


@pytest.mark.parametrize(("rate", "bands"), [(8000, (50, 56)), (16000, (68, 72)), (RATE, (80, 80))])
def test_bands_that_were_not_recorded_are_found(reading, rate, bands):
    narrow = soxr.resample(soxr.resample(reading, RATE, rate), rate, RATE)
    assert bands[0] <= spectra.recorded_bands(mels(reading), mels(narrow)) <= bands[1]


def test_a_measured_tone_can_be_applied(reading):
    tone = torch.linspace(1, -1.5, spectra.BANDS)
    shaped = spectra.Mels().equalise(torch.tensor(reading), tone).numpy()
    found = spectra.tone_between(mels(reading), mels(shaped), spectra.BANDS)
    # This voice has nothing above 9 kHz to measure.
    assert len(shaped) == len(reading) and (found - tone)[:70].abs().max() < 0.15


def test_a_fit_is_kept_until_its_samples_or_their_texts_change(context, engine, voice, reading):
    assert engine.fit(voice, 0) == 0
    shares = [engine.fit(voice, 0.01)]
    while shares[-1] < 1:
        shares.append(engine.fit(voice, 0.01))
    assert shares == sorted(shares) and len(set(shares)) > 4
    later, (recording,) = KokoroEngine(context), voice.recordings
    assert later.fit(voice, 0) == 1
    assert np.array_equal(say(later, voice, "Hello."), say(engine, voice, "Hello."))
    assert later.fit(replace(voice, recordings=(replace(recording, transcript="Hi"),)), 0) == 0
    assert later.fit(replace(voice, recordings=(recording, recording)), 0) == 0
    kept = Path(recording.path).with_name("fitted.kokoro")
    kept.write_bytes(kept.read_bytes()[:1000])
    assert later.fit(voice, 0) == 0


def test_an_abandoned_fit_gives_up_its_kernels(engine, voice, monkeypatch):
    def has_kernels():
        return any(type(each) is gradients.TwoWayConv for each in gc.get_objects())

    gc.collect()
    while engine.fit(voice, 0.01) == 0:
        pass
    assert has_kernels()
    monkeypatch.setattr(unfinished, "PATIENCE_SECONDS", 0)
    assert engine.fit(voice, 0.01) < 1
    deadline = time.monotonic() + 10
    while has_kernels():
        assert time.monotonic() < deadline


def test_a_voice_speaks_though_it_cannot_be_kept(engine, voice, tmp_path):
    (tmp_path / "fitted.kokoro").mkdir()
    assert abs(say(engine, voice, "Hello.")).max() > 0.02 and engine.fit(voice, 0) == 1


def test_a_sample_that_cannot_be_followed_is_refused(engine, voice, tmp_path):
    (recording,) = voice.recordings
    for transcript, cause in ((OTHER, "does not say 'Six purple"), ("...", "nothing to read")):
        with pytest.raises(EngineFailed, match=cause):
            engine.prepare(replace(voice, recordings=(replace(recording, transcript=transcript),)))
    Path(recording.path).write_bytes(wav(np.random.default_rng(0).normal(0, 0.1, 3 * RATE)))
    with pytest.raises(EngineFailed, match="no voice to clone"):
        engine.prepare(voice)
    assert not list(tmp_path.glob("fitted*"))
