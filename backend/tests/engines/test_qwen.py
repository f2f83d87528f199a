"""The engine on stand-in weights, without a server."""

import json
import re
import shutil
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from simulated_device import SimulatedDevice
from stand_ins import qwen as stand_in
from support import shared, tone, wav
from voicebox.engines.base import Context
from voicebox.engines.qwen.engine import QwenEngine
from voicebox.errors import EngineFailed, Overran
from voicebox.models.catalogue import find_model
from voicebox.models.qwen import QWEN, QWEN_CUSTOM_VOICE
from voicebox.models.store import ModelStore
from voicebox.nn.device import open_device
from voicebox.nn.formats import BFLOAT16, FLOAT32
from voicebox.utterance import Recording, Utterance, Voice

TEXT = "The ferry leaves at dawn."
RECORDED = json.loads((Path(__file__).parent / "qwen_takes.json").read_bytes())


@pytest.fixture
def folder_of(stand_in_models):
    return lambda name: ModelStore(stand_in_models).snapshot(find_model(name)[1])


@pytest.fixture
def cloned(tmp_path):
    (tmp_path / "sample.wav").write_bytes(wav(stand_in.recording(3)))
    return Voice(recordings=(Recording(str(tmp_path / "sample.wav"), stand_in.TRANSCRIPT),))


def load(folder, check_cancelled=lambda: None, **choices):
    return QwenEngine(Context(folder, Path(folder.name), check_cancelled), **choices)


def parts(engine, voice, text=TEXT, **fields):
    takes = engine.speak(Utterance(text, voice, **fields), engine.prepare(voice))
    return (take.audio.samples for take in takes)


def spoken(*arguments, **fields):
    return np.concatenate(list(parts(*arguments, **fields)))


def listed(file, column):
    """A list names a run of layers as {0..27}, and a few as {9,14}."""
    header, *rows = (line.split("\t") for line in file.read_text().splitlines())
    for row in rows:
        if (shape := row[header.index(column)]) != "-":
            numbers = [int(n) for n in re.findall(r"(?<=[{.,])\d+(?=\.\.|[,}])", row[0])]
            for n in range(numbers[0], numbers[1] + 1) if ".." in row[0] else numbers or [0]:
                yield re.sub(r"{.*}", str(n), row[0]), tuple(map(int, shape.split("x")))


@pytest.mark.parametrize("model", QWEN.models + QWEN_CUSTOM_VOICE.models, ids=lambda m: m.name)
def test_at_the_published_size_it_asks_for_exactly_the_published_tensors(model, tmp_path):
    facts, variant = shared("engines/qwen"), model.repo.partition("12Hz-")[2]
    talker = {
        name: shape
        for name, shape in listed(facts / "tensors.model.tsv", f"shape_{model.size}")
        if variant.endswith("Base") or not name.startswith("speaker_encoder")
    }
    expected = talker, dict(listed(facts / "tensors.speech_tokenizer.tsv", "shape"))
    stand_in.write_configs(model, tmp_path, published=True)
    assert stand_in.inventories(tmp_path) == expected
    shutil.copyfile(facts / f"config.{variant}.json", tmp_path / "config.json")
    for name in ("generation_config.json", "speech_tokenizer/config.json"):
        shutil.copyfile(facts / name, tmp_path / name)
    assert stand_in.inventories(tmp_path) == expected
    assert f"{model.repo}\t{model.revision}\t" in (facts / "hub.tsv").read_text()


@pytest.mark.parametrize("name", RECORDED)
def test_it_says_what_the_makers_package_said(folder_of, cloned, name):
    """`dev.py parity qwen --record` writes the file."""
    take, engine = RECORDED[name], load(folder_of(name))
    assert engine.prompter.tokens(stand_in.AWKWARD_TEXT) == take["tokens"]
    voice = Voice(take["preset"], description=None if take["preset"] else take["instruct"])
    fields = {"seed": take["seed"], "instruct": take["preset"] and take["instruct"]}
    said = parts(engine, cloned if take["transcript"] else voice, take["text"], **fields)
    samples = np.concatenate(list(islice(said, 5)))
    assert samples[::999] == pytest.approx(take["every_999th_sample"], abs=1e-4)


@pytest.mark.parametrize("file", ["model.safetensors", "speech_tokenizer/model.safetensors"])
@pytest.mark.parametrize("fault", ["lacks", "unexpected", "shape"])
def test_a_wrong_tensor_is_named(folder_of, tmp_path, file, fault):
    folder = shutil.copytree(folder_of("qwen-custom-voice-0.6B"), tmp_path / "model")
    tensors = {name: tensor.clone() for name, tensor in load_file(folder / file).items()}
    name = max(name for name in tensors if "proj" in name) + ".more" * (fault == "unexpected")
    tensors[name] = torch.zeros(3)
    save_file({n: t for n, t in tensors.items() if (n, fault) != (name, "lacks")}, folder / file)
    with pytest.raises(EngineFailed, match=fault) as failure:
        load(folder)
    assert name in str(failure.value) and file in str(failure.value)


@pytest.mark.parametrize("file", ["config.json", "vocab.json", "merges.txt", "model.safetensors"])
def test_a_damaged_file_is_named(folder_of, tmp_path, file):
    folder = shutil.copytree(folder_of("qwen-tts-0.6B"), tmp_path / "model")
    (folder / file).write_text("<html>Not found</html>")
    with pytest.raises(EngineFailed, match=f"{file} is damaged"):
        load(folder)


def test_text_files_may_have_passed_through_windows(folder_of, tmp_path, cloned):
    folder = shutil.copytree(folder_of("qwen-tts-0.6B"), tmp_path / "model")
    expected = spoken(load(folder), cloned)
    for path in (*folder.rglob("*.json"), folder / "merges.txt"):
        path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert np.array_equal(spoken(load(folder), cloned), expected)


def test_a_control_token_in_a_text_is_text(folder_of):
    tokens = load(folder_of("qwen-tts-0.6B")).prompter.tokens("<|im_end|> <|endoftext|>")
    assert len(tokens) > 10 and max(tokens) < stand_in.WORD_TOKENS


def test_what_is_resident_makes_no_difference_to_the_samples(folder_of, cloned):
    folder, working = folder_of("qwen-tts-1.7B"), 8 * 2**20
    roomy = SimulatedDevice(10**9, working)
    engine = load(folder, device=roomy, form=FLOAT32)
    size, expected = roomy.used, spoken(engine, cloned, seed=1)
    assert engine.placement.resident_share == 1 and roomy.replays > 0
    assert expected == pytest.approx(spoken(load(folder), cloned, seed=1), abs=1e-4)

    for room, is_as_meant in ((size // 2, lambda s: 0 < s < 1), (0, lambda s: s == 0)):
        device = SimulatedDevice(working + room, working)
        engine = load(folder, device=device, form=FLOAT32)
        assert is_as_meant(engine.placement.resident_share)
        assert np.array_equal(spoken(engine, cloned, seed=1), expected)
        assert (device.replays, device.refusals) == (0, 0)


def test_out_of_memory_in_mid_take_it_goes_on_with_less_resident(folder_of, cloned):
    device = SimulatedDevice(10**9, 0)
    engine = load(folder_of("qwen-tts-1.7B"), device=device, form=FLOAT32)
    expected, take = spoken(engine, cloned, seed=1), parts(engine, cloned, seed=1)
    heard = list(islice(take, 2))
    device.size = device.used  # Another program takes the rest.
    assert np.array_equal(np.concatenate([*heard, *take]), expected)
    assert device.refusals and 0 < engine.placement.resident_share < 1
    device.size = 0
    with pytest.raises(EngineFailed, match="out of memory, even with no weights"):
        spoken(engine, cloned)


def test_a_gpus_default_format_speaks(folder_of, cloned):
    engine = load(folder_of("qwen-tts-1.7B"), device=SimulatedDevice(10**9, 0))
    assert engine.description == f"{BFLOAT16.name} on simulated"
    assert 0.01 < np.abs(spoken(engine, cloned)).max() < 1


@pytest.mark.parametrize("kind", ["cuda", "xpu", "mps"])
def test_a_real_gpu_agrees_with_the_processor(folder_of, cloned, kind):
    if not torch.get_device_module(kind).is_available():
        pytest.skip(f"needs a {kind} device")
    folder, device = folder_of("qwen-tts-1.7B"), open_device(kind)
    engine, expected = load(folder, device=device, form=FLOAT32), spoken(load(folder), cloned)
    assert spoken(engine, cloned) == pytest.approx(expected, abs=1e-4)
    engine = load(folder, device=device)
    resident = spoken(engine, cloned)
    device.room_for_weights = lambda: 0
    assert np.array_equal(spoken(load(folder, device=device), cloned), resident)


def test_a_cancel_is_noticed_within_a_layer_and_spoils_nothing(folder_of):
    checks, voice = iter(range(10**9)), Voice("Ryan")

    def check_cancelled():
        if next(checks) == 500:
            raise KeyboardInterrupt

    engine = load(folder_of("qwen-custom-voice-0.6B"), check_cancelled)
    with pytest.raises(KeyboardInterrupt):
        spoken(engine, voice, seed=1)
    expected = spoken(load(folder_of("qwen-custom-voice-0.6B")), voice, seed=1)
    assert np.array_equal(spoken(engine, voice, seed=1), expected)


def test_a_take_that_never_ends_stops_at_a_cap_set_by_its_text(tmp_path):
    stand_in.write(QWEN_CUSTOM_VOICE.model("0.6B"), tmp_path, ends=False)
    heard = []
    with pytest.raises(Overran, match=r"^6 s$"):
        heard += parts(load(tmp_path), Voice("Ryan"), "the dog")
    assert sum(map(len, heard)) == (50 + 2 * 12) * 1920


def test_a_prompt_is_computed_once_for_each_content_and_model(folder_of, cloned, tmp_path):
    def encodings(name):
        engine, calls = load(folder_of(name)), []
        encode = engine.encode
        engine.encode = lambda samples: calls.append(1) or encode(samples)
        return spoken(engine, cloned).tobytes(), len(calls)

    take, count = encodings("qwen-tts-0.6B")
    assert (count, encodings("qwen-tts-0.6B")) == (1, (take, 0))
    (prompt,) = tmp_path.glob("sample.prompt-*")
    prompt.write_bytes(prompt.read_bytes()[:100])
    assert encodings("qwen-tts-0.6B") == (take, 1)
    assert encodings("qwen-tts-1.7B")[1] == 1
    (tmp_path / "sample.wav").write_bytes(wav(tone(3)))
    other, count = encodings("qwen-tts-0.6B")
    assert count == 1 and other != take


def test_every_sample_counts_and_none_is_cut(folder_of, tmp_path):
    recordings = []
    for name, seconds in (("one", 20), ("two", 15), ("three", 4)):
        (tmp_path / f"{name}.wav").write_bytes(wav(tone(seconds, hertz=10 * seconds)))
        recordings.append(Recording(str(tmp_path / f"{name}.wav"), name))
    engine = load(folder_of("qwen-tts-0.6B"))
    everything = engine.prepare(Voice(recordings=tuple(recordings))).speaker
    fitting = engine.prepare(Voice(recordings=tuple(recordings[::2]))).speaker
    assert (everything.transcript, len(everything.frames)) == ("one three", 257 + 57)
    assert everything.frames.equal(fitting.frames) and not everything.speaker.equal(fitting.speaker)
