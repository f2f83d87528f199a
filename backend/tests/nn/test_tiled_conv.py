import random

import pytest
import torch

from voicebox.errors import EngineFailed
from voicebox.nn import precision, tiled_conv
from voicebox.nn.conv import IDENTITY, Convolution, FoldedSnake, Leaky
from voicebox.nn.kernels import launch
from voicebox.nn.kernels.target import host_target
from voicebox.nn.precision import FLOAT32, MIXED, fastest

TOLERANCES = {FLOAT32: 1e-5, MIXED: 4e-3}
# Other processors' vectors and panels, in instructions that this one has.
LAYOUTS = {
    "own": {},
    "avx512": {"lanes": 16, "registers": 32},
    "arm": {"lanes": 4, "registers": 32},
}
each_precision = pytest.mark.parametrize("chosen", TOLERANCES, ids=lambda chosen: chosen.name)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def convolution(inputs, outputs, taps, dilation=1):
    return Convolution(torch.randn(outputs, inputs, taps) / 10, torch.randn(outputs) / 10, dilation)


def error(result, expected):
    assert result.shape == expected.shape
    return ((result - expected).norm() / expected.norm()).item()


def pretend(monkeypatch, level, **features):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: level)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)


@each_precision
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("taps", [1, 3, 5, 7, 11])
def test_it_equals_the_plain_convolution_at_any_shape(monkeypatch, chosen, layout, taps):
    target, draw = host_target()._replace(**LAYOUTS[layout]), random.Random(taps)
    monkeypatch.setattr(tiled_conv, "host_target", lambda: target)
    for inputs, outputs, dilation in [(64, 80, 1), (1, 22, 3), (130, 1, 5), (300, 70, 2)]:
        conv = convolution(inputs, outputs, taps, dilation)
        fast = fastest(conv, chosen)
        # None of the last three is zero at zero, so padding before the activation would show.
        scale, shift = torch.randn(2, inputs)
        activations = [
            IDENTITY,
            Leaky(),
            FoldedSnake(scale),
            Leaky(0.2, scale, shift),
            FoldedSnake(scale, shift),
        ]
        for activation in [*activations, torch.cos]:
            length = draw.choice([1, 2, draw.randrange(3, 100), draw.randrange(100, 5000)])
            x = torch.randn(length, inputs)
            residual = draw.choice([None, torch.randn(length, outputs) / 10])
            result, expected = fast(x, activation, residual), conv(x, activation, residual)
            # Judged against a long signal's level, as one sample may be near zero by chance.
            level = conv(torch.randn(200, inputs), activation).square().mean().sqrt()
            assert result.shape == expected.shape
            assert (result - expected).square().mean().sqrt() < TOLERANCES[chosen] * level


@pytest.mark.parametrize("length", [30, 3000])
def test_the_number_of_threads_changes_no_bit(monkeypatch, length):
    fast, x = fastest(convolution(64, 200, 7, 3), MIXED), torch.randn(length, 64)
    expected = fast(x)
    for threads in (1, 3, 16):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        assert torch.equal(fast(x), expected)


def test_snake_is_accurate_far_from_zero():
    fast, snake = (
        fastest(Convolution(torch.ones(1, 1, 1), None), FLOAT32),
        FoldedSnake(torch.ones(1)),
    )
    x = torch.linspace(-300, 300, 100_001)[:, None]
    assert ((fast(x, snake) - snake(x.double())).abs() < 2e-7 * (5 + x.abs())).all()


@pytest.mark.parametrize("taps", [1, 3, 11])
def test_whole_numbers_keep_quiet_passages_beside_loud_ones(taps):
    conv = Convolution(torch.randn(64, 64, taps), None)
    x = torch.randn(900, 64) * torch.tensor([1e6, 1e-6, 0]).repeat_interleave(300)[:, None]
    result = fastest(conv, MIXED)(x)
    assert error(result[350:550], conv(x)[350:550]) < TOLERANCES[MIXED]
    assert not result[650:].any()


@pytest.mark.parametrize("taps", [1, 3, 7])
@pytest.mark.parametrize("inputs", [1, 256, 2048])
def test_whole_numbers_do_not_overflow_when_signal_and_weights_agree(taps, inputs):
    conv = Convolution(torch.ones(16, inputs, taps), None)
    for x in (torch.ones(99, inputs), -torch.ones(99, inputs), torch.eye(99, inputs)):
        assert error(fastest(conv, MIXED)(x), conv(x)) < TOLERANCES[MIXED]


@each_precision
def test_a_nan_is_not_hidden(chosen):
    x = torch.randn(50, 16)
    x[20, 3] = torch.nan
    assert fastest(convolution(16, 16, 7), chosen)(x, Leaky())[20].isnan().all()


@pytest.mark.parametrize("taps", [3, 11])
def test_a_spectrum_made_for_each_call_is_as_good_as_one_that_is_kept(taps):
    conv, x = convolution(64, 80, taps, 3), torch.randn(6000, 64)
    kept, frugal = (fastest(conv, FLOAT32, size) for size in (2**30, 0))
    assert frugal.weights.numel() == conv.weight.numel() < kept.weights["words"].numel()
    assert error(frugal(x), conv(x)) < 1e-5 and error(kept(x), conv(x)) < 1e-5


@pytest.mark.parametrize(
    "arguments",
    [
        (torch.zeros(9, 15),),
        (torch.zeros(0, 16),),
        (torch.zeros(1, 9, 16),),
        (torch.zeros(9, 16, dtype=torch.float16),),
        (torch.zeros(9, 16, device="meta"),),
        (torch.zeros(9, 16), FoldedSnake(torch.zeros(1))),
        (torch.zeros(9, 16), IDENTITY, torch.zeros(8, 16)),
    ],
)
def test_what_a_kernel_would_overrun_is_refused(arguments):
    with pytest.raises(ValueError):
        fastest(convolution(16, 16, 3), FLOAT32)(*arguments)


@pytest.mark.skipif(not host_target().multiplies_pairs, reason="needs LLVM for x86")
@pytest.mark.parametrize(
    ("level", "features", "instruction"),
    [
        ("AVX2", {}, "vpmaddwd\t%ymm"),
        ("AVX2", {"avx_vnni": True, "avx512_f": True}, "vpmaddwd\t%ymm"),
        ("AVX2", {"avx_vnni": True}, "vpdpwssd\t%ymm"),
        ("AVX512", {}, "vpmaddwd\t%zmm"),
        ("AVX512", {"avx512_vnni": True}, "vpdpwssd\t%zmm"),
    ],
)
def test_each_processor_gets_its_widest_product(monkeypatch, level, features, instruction):
    listings = []

    def compile_only(module, machine):
        listings.append(machine.emit_assembly(module))
        raise InterruptedError

    pretend(monkeypatch, level, **features)
    monkeypatch.setattr(launch, "_compiled", launch._compiled.__wrapped__)
    monkeypatch.setattr(launch.llvm, "create_mcjit_compiler", compile_only)
    fast = fastest(convolution(64, 64, 1), MIXED)
    with pytest.raises(InterruptedError):
        fast(torch.randn(9, 64))
    sums = host_target().registers * 3 // 4
    assert listings[0].count(instruction) == 2 * sums


@pytest.mark.parametrize(
    ("level", "default", "names"),
    [
        ("AVX512", MIXED, "mixed, int8, float32"),
        ("AVX2", MIXED, "mixed, int8, float32"),
        ("DEFAULT", FLOAT32, "float32"),
    ],
)
def test_the_default_precision_follows_the_processor(monkeypatch, level, default, names):
    pretend(monkeypatch, level)
    for name in ("", *names.split(", ")):
        monkeypatch.setenv("VOICEBOX_PRECISION", name)
        assert precision.choose_precision() == (FLOAT32 if name == "float32" else default)
    monkeypatch.setenv("VOICEBOX_PRECISION", "float8")
    with pytest.raises(EngineFailed, match=f"this processor runs {names}$"):
        precision.choose_precision()
