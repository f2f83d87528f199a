"""On the real weights."""

import pytest
import torch

from spectra import OnnxKokoro, spectral_distance
from support import installed
from voicebox.engines.base import Context
from voicebox.engines.kokoro.checkpoint import load_weights
from voicebox.engines.kokoro.engine import MAX_TOKENS, KokoroEngine
from voicebox.errors import EngineFailed
from voicebox.models.kokoro import KOKORO
from voicebox.nn.precision import FLOAT32, native_precisions
from voicebox.utterance import Utterance, Voice

# Each with the distance in dB of the makers' torch model (kokoro 0.9.4) from onnxruntime on the
# same tokens: the least of three seeds.
CASES = [
    ("af_heart", "The quick brown fox jumps over the lazy dog.", 0.95),
    ("bm_george", "Yes, at half past nine; but don't be late!", 1.05),
]


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    return Context(installed(KOKORO), tmp_path_factory.mktemp("converted"), lambda: None)


@pytest.fixture(scope="module")
def exact(context):
    return KokoroEngine(context, FLOAT32)


def voice(name):
    return Voice(name, (f"voices/{name}.bin",))


def only_pass(engine, name, text):
    (inputs,) = engine.passes(text, engine.prepare(voice(name)))
    return inputs.tokens, inputs.style


def test_float32_is_as_near_to_onnxruntime_as_the_makers_model(context, exact):
    graph = OnnxKokoro(context.model_folder)
    for name, text, makers_distance in CASES:
        inputs = only_pass(exact, name, text)
        assert spectral_distance(exact.network(*inputs, None), graph(*inputs)) <= makers_distance


@pytest.mark.parametrize("precision", native_precisions()[:-1], ids=lambda p: p.name)
def test_each_fast_precision_is_within_a_tenth_of_a_decibel_of_float32(context, exact, precision):
    fast = KokoroEngine(context, precision)
    for name, text, _ in CASES:
        inputs = only_pass(exact, name, text)
        takes = [e.network(*inputs, torch.Generator().manual_seed(0)) for e in (fast, exact)]
        assert 0 < spectral_distance(*takes) <= 0.1


def test_numbers_that_overflow_one_pass_are_all_kept(exact):
    prepared = exact.prepare(voice("af_heart"))
    ((one, _, _),) = exact.passes("7777777", prepared)
    passes = [tokens for tokens, _, _ in exact.passes("7777777 " * 30, prepared)]
    assert len(passes) > 1 and all(len(tokens) <= MAX_TOKENS + 2 for tokens in passes)
    # Each pass has two edge tokens, and a cut takes the place of one space.
    assert sum(len(tokens) - 1 for tokens in passes) == 30 * (len(one) - 1)


def test_every_listed_voice_speaks_differently(exact):
    takes = set()
    for preset in KOKORO.presets:
        chosen = Voice(preset.voice_id, preset.files)
        (take,) = exact.speak(Utterance("Hi.", chosen), exact.prepare(chosen))
        assert abs(take.audio.samples).max() > 0.02, preset.voice_id
        takes.add(take.audio.samples.tobytes())
    assert len(takes) == 50


def test_a_blend_is_the_weighted_mean_of_its_voices(exact):
    heart, sky = voice("af_heart"), voice("af_sky")
    blend = exact.prepare(Voice("af_heart(3)+af_sky", heart.files + sky.files, (0.75, 0.25)))
    mean = (3 * exact.prepare(heart).styles + exact.prepare(sky).styles) / 4
    torch.testing.assert_close(blend.styles, mean)


def test_a_damaged_voice_is_named(exact):
    with pytest.raises(EngineFailed, match=r"tokenizer\.json is damaged"):
        exact.prepare(Voice("af_heart", ("tokenizer.json",)))


def test_a_damaged_or_unwritable_conversion_is_made_again(context, exact, tmp_path):
    source, (converted,) = (
        context.model_folder / "onnx/model.onnx",
        context.cache_folder.glob("*.safetensors"),
    )
    with converted.open("rb") as file:
        (tmp_path / converted.name).write_bytes(file.read(10**6))
    (tmp_path / ".of-a-killed-worker.partial").touch()
    names = load_weights(source, tmp_path).keys()
    assert (tmp_path / converted.name).stat().st_size == converted.stat().st_size
    assert not list(tmp_path.glob("*.partial"))
    assert load_weights(source, tmp_path / converted.name / "not a folder").keys() == names
