"""What every engine on the shared runtime does with its files and its device, on stand-ins."""

import shutil
from itertools import islice

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from engine_support import folder_of, load, parts, prepared, spoken
from simulated_device import SimulatedDevice
from voicebox.errors import EngineFailed
from voicebox.nn.device import open_device
from voicebox.nn.formats import BFLOAT16, FLOAT32

QWEN, MULTILINGUAL, TURBO = "qwen-tts-1.7B", "chatterbox-tts", "chatterbox-turbo"
TADA, LUXTTS = "tada-3b-ml", "luxtts"
each_model = pytest.mark.parametrize("name", [QWEN, MULTILINGUAL, TURBO, TADA, LUXTTS])


@pytest.fixture
def copy_of(stand_in_models, tmp_path):
    """Makes `tmp_path` a models folder that holds one model."""
    return lambda name: shutil.copytree(folder_of(name, stand_in_models), folder_of(name, tmp_path))


@pytest.mark.parametrize("fault", ["lacks", "unexpected", "shape"])
@pytest.mark.parametrize(
    ("name", "file"),
    [
        (QWEN, "model.safetensors"),
        (QWEN, "speech_tokenizer/model.safetensors"),
        (MULTILINGUAL, "s3gen.pt"),
        (TURBO, "t3_turbo_v1.safetensors"),
        (TADA, "codec/decoder/model.safetensors"),
        (LUXTTS, "vocoder/vocos.bin"),
    ],
)
def test_a_wrong_tensor_is_named(copy_of, tmp_path, name, file, fault):
    path = copy_of(name) / file
    read, write = (
        (torch.load, torch.save) if path.suffix in (".pt", ".bin") else (load_file, save_file)
    )
    tensors = {key: tensor.clone() for key, tensor in read(path).items()}
    wrong = max(key for key in tensors if "proj" in key) + ".more" * (fault == "unexpected")
    tensors[wrong] = torch.zeros(3)
    write({key: t for key, t in tensors.items() if (key, fault) != (wrong, "lacks")}, path)
    with pytest.raises(EngineFailed, match=fault) as failure:
        load(name, tmp_path)
    assert wrong in str(failure.value) and file in str(failure.value)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *((QWEN, f) for f in ("config.json", "vocab.json", "merges.txt", "model.safetensors")),
        *((MULTILINGUAL, f) for f in ("grapheme_mtl_merged_expanded_v1.json", "ve.pt")),
        (TURBO, "added_tokens.json"),
        *((TADA, f) for f in ("tokenizer/tokenizer.json", "model-00002-of-00002.safetensors")),
        *((LUXTTS, f) for f in ("tokens.txt", "vocoder/config.yaml", "model.pt")),
    ],
)
def test_a_damaged_file_is_named(copy_of, tmp_path, name, file):
    (copy_of(name) / file).write_text("<html>Not found</html>")
    with pytest.raises(EngineFailed, match=f"{file} is damaged"):
        load(name, tmp_path)


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "named"),
    [
        (TADA, "config.json", '"llama3"', '"yarn"', "rope_scaling.rope_type"),
        (TADA, "config.json", '"head_layers": 2', '"head_layers": 3', "prediction_head.layers.2"),
        (TADA, "config.json", "{", '{"bottleneck_dim": 8, ', "bottleneck_dim"),
        (TADA, "wav2vec2/config.json", "{", '{"conv_bias": true, ', "conv_bias"),
        (LUXTTS, "config.json", '"pos_dim"', '"new_dim"', "model.new_dim"),
        (LUXTTS, "vocoder/config.yaml", "center", "same", "head.init_args.padding"),
    ],
)
def test_an_unexpected_setting_is_named(copy_of, tmp_path, name, file, old, new, named):
    path = copy_of(name) / file
    path.write_text(path.read_text().replace(old, new, -1 if old != "{" else 1))
    with pytest.raises(EngineFailed, match=named):
        load(name, tmp_path)


def test_a_checkpoint_cannot_run_code(copy_of, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    torch.save({"proj.bias": Trap()}, copy_of(MULTILINGUAL) / "ve.pt")
    with pytest.raises(EngineFailed, match=r"ve\.pt is damaged"):
        load(MULTILINGUAL, tmp_path)
    assert not (tmp_path / "sprung").exists()


@each_model
def test_text_files_may_have_passed_through_windows(copy_of, tmp_path, cloned, name):
    folder = copy_of(name)
    expected = spoken(load(name, tmp_path), cloned, "Two 火车")
    for path in (*folder.rglob("*.json"), *folder.glob("*.txt"), *folder.rglob("*.yaml")):
        path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert np.array_equal(spoken(load(name, tmp_path), cloned, "Two 火车"), expected)


@each_model
def test_what_is_resident_makes_no_difference_to_the_samples(stand_in_models, cloned, name):
    working = 8 * 2**20
    roomy = SimulatedDevice(10**9, working)
    engine = load(name, stand_in_models, device=roomy, form=FLOAT32)
    size, expected = roomy.used, spoken(engine, cloned, seed=1)
    assert engine.placement.resident_share == 1 and (roomy.replays > 0) == (name != LUXTTS)
    assert expected == pytest.approx(spoken(load(name, stand_in_models), cloned, seed=1), abs=1e-4)

    for room, is_as_meant in ((size // 2, lambda s: 0 < s < 1), (0, lambda s: s == 0)):
        device = SimulatedDevice(working + room, working)
        engine = load(name, stand_in_models, device=device, form=FLOAT32)
        assert is_as_meant(engine.placement.resident_share)
        assert np.array_equal(spoken(engine, cloned, seed=1), expected)
        assert (device.replays, device.refusals) == (0, 0)


@each_model
def test_out_of_memory_in_mid_take_it_goes_on_with_less_resident(stand_in_models, cloned, name):
    device = SimulatedDevice(10**9, 0)
    engine = load(name, stand_in_models, device=device, form=FLOAT32)
    expected, take = spoken(engine, cloned, seed=1), parts(engine, cloned, seed=1)
    heard = list(islice(take, 2 * (name == QWEN)))
    device.size = device.used  # Another program takes the rest.
    assert np.array_equal(np.concatenate([*heard, *take]), expected)
    assert device.refusals and 0 < engine.placement.resident_share < 1
    device.size = 0
    with pytest.raises(EngineFailed, match="out of memory, even with no weights"):
        spoken(engine, cloned)


@each_model
def test_a_gpus_default_format_speaks(stand_in_models, cloned, name):
    engine = load(name, stand_in_models, device=SimulatedDevice(10**9, 0))
    assert engine.description == f"{(FLOAT32 if name == LUXTTS else BFLOAT16).name} on simulated"
    assert 0.01 < np.abs(spoken(engine, cloned)).max() < 1


@each_model
@pytest.mark.parametrize("kind", ["cuda", "xpu", "mps"])
def test_a_real_gpu_agrees_with_the_processor(stand_in_models, cloned, name, kind):
    if not torch.get_device_module(kind).is_available():
        pytest.skip(f"needs a {kind} device")
    device, expected = open_device(kind), spoken(load(name, stand_in_models), cloned)
    engine = load(name, stand_in_models, device=device, form=FLOAT32)
    assert spoken(engine, cloned) == pytest.approx(expected, abs=1e-4)
    resident = spoken(load(name, stand_in_models, device=device), cloned)
    device.room_for_weights = lambda: 0
    assert np.array_equal(spoken(load(name, stand_in_models, device=device), cloned), resident)


@each_model
def test_a_cancel_is_noticed_at_any_stage_and_spoils_nothing(stand_in_models, cloned, name):
    checks, cancel_at = 0, None

    def check_cancelled():
        nonlocal checks
        if (checks := checks + 1) == cancel_at:
            raise KeyboardInterrupt

    engine = load(name, stand_in_models, check_cancelled)
    prepared(engine, cloned)
    checks = 0
    expected = spoken(engine, cloned, seed=1)
    for cancel_at in (2, checks // 2, checks - 1):  # noqa: B007
        checks = 0
        with pytest.raises(KeyboardInterrupt):
            spoken(engine, cloned, seed=1)
        assert np.array_equal(spoken(engine, cloned, seed=1), expected)
