import pytest
import torch
import torch.nn.functional as F

from voicebox.errors import EngineFailed
from voicebox.nn import formats, mkl, vocoder_parts
from voicebox.nn import precision as precisions
from voicebox.nn.conv import Conv, Upsample
from voicebox.nn.istft import inverse_stft

TOLERANCES = {"float32": 1e-5, "mixed": 0.02, "int8": 0.02}


def randomised(module):
    torch.manual_seed(0)
    for parameter in module.requires_grad_(False).parameters():
        parameter.normal_(0, 0.1)
    return module


def tuned(conv, precision):
    holder = torch.nn.ModuleList([conv])
    precisions.tune_convolutions(holder, precision)
    assert holder[0] is not conv
    return holder[0]


def error(result, expected):
    assert result.shape == expected.shape
    return ((result - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("precision", precisions.native_precisions(), ids=lambda p: p.name)
@pytest.mark.parametrize(("taps", "dilation"), [(1, 1), (3, 1), (3, 5), (7, 3), (11, 1), (11, 5)])
def test_a_tuned_convolution_equals_the_plain_one_at_any_length(precision, taps, dilation):
    conv = randomised(Conv(64, 80, taps, dilation))
    fast = tuned(conv, precision)
    for length in (1, 37, fast.tile_rows, 2 * fast.tile_rows + 1):
        x, residual = torch.randn(length, 64), torch.randn(length, 80) / 10
        # The cosine of zero is one, so padding before the activation would show.
        expected = conv(x, torch.cos, residual)
        assert error(fast(x, torch.cos, residual), expected) < TOLERANCES[precision.name]


@pytest.mark.parametrize("taps", [3, 11])
def test_a_spectrum_made_for_each_tile_is_as_good_as_one_that_is_kept(taps):
    conv, x = randomised(Conv(64, 80, taps, 3)).loaded, torch.randn(6000, 64)
    kept, frugal = (precisions.fastest(conv, precisions.FLOAT32, size) for size in (2**30, 0))
    assert frugal.kernel.numel() == conv.weight.numel() < kept.kernel.numel()
    assert error(frugal(x), conv(x)) < 1e-5 and error(kept(x), conv(x)) < 1e-5


@pytest.mark.parametrize(
    ("name", "avx2", "release", "chosen"),
    [
        ("AMD EPYC", True, "2024.2", "3"),
        ("AMD FX-8350", False, "2024.2", None),
        ("AMD EPYC", True, "2025.1", None),
        ("Intel Xeon", True, "2024.2", None),
    ],
)
def test_mkl_is_told_its_kernels_only_where_they_are_known_to_run(
    monkeypatch, name, avx2, release, chosen
):
    features = {"cpu_name": name, "avx2": avx2, "fma3": True}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    monkeypatch.setattr(torch.__config__, "show", lambda: f"Math Kernel Library Version {release}-")
    monkeypatch.setattr(mkl.sys, "platform", "linux")
    monkeypatch.setattr(mkl.os, "environ", {})
    mkl.use_avx2_on_amd()
    assert mkl.os.environ.get("MKL_VML_DEBUG_CPU_TYPE") == chosen


@pytest.mark.skipif(precisions.INT8 not in precisions.native_precisions(), reason="needs VNNI")
def test_int8_keeps_quiet_passages_beside_loud_ones():
    conv = randomised(Conv(64, 64, 7, bias=False))
    x = torch.randn(900, 64) * torch.tensor([1000, 0.001, 0]).repeat_interleave(300)[:, None]
    result = tuned(conv, precisions.INT8)(x)
    assert error(result[350:550], conv(x)[350:550]) < 0.02
    assert not result[650:].any()


@pytest.mark.parametrize(
    ("features", "name"),
    [
        ({"avx2": True}, "float32"),
        ({"avx_vnni": True}, "int8"),
        ({"avx512_vnni": True, "avx512_bf16": False}, "int8"),
        ({"avx512_vnni": True, "avx512_bf16": True}, "mixed"),
    ],
)
def test_the_default_precision_follows_the_processor(monkeypatch, features, name):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.delenv("VOICEBOX_PRECISION", raising=False)
    assert precisions.choose_precision().name == name
    monkeypatch.setenv("VOICEBOX_PRECISION", "float32")
    assert precisions.choose_precision().name == "float32"
    monkeypatch.setenv("VOICEBOX_PRECISION", "float8")
    with pytest.raises(EngineFailed, match=f"this processor runs {name}"):
        precisions.choose_precision()


def test_upsample_is_a_transposed_convolution():
    layer, x = randomised(Upsample(8, 4, stride=6)), torch.randn(20, 8)
    weight = layer.spread.weight.view(12, 4, 8).permute(2, 1, 0)
    assert error(layer(x), F.conv_transpose1d(x.T, weight, layer.bias, 6, 3).T) < 1e-6


def test_inverse_stft_equals_torchs():
    torch.manual_seed(0)
    magnitude, phase = torch.rand(50, 11), torch.randn(50, 11)
    expected = torch.istft(torch.polar(magnitude, phase).T, 20, 5, window=torch.hann_window(20))
    assert error(inverse_stft(magnitude, phase, 5), expected) < 1e-5


@pytest.mark.parametrize("form", [formats.FLOAT32, formats.PACKED_FLOAT32], ids=["plain", "tiled"])
@pytest.mark.parametrize(
    ("taps", "stride", "trimmed"), [(16, 8, 4), (10, 5, 3), (8, 2, 3), (8, 1, 3)]
)
def test_an_upsampling_of_any_reach_equals_a_transposed_convolution(form, taps, stride, trimmed):
    weight, bias, x = torch.randn(6, 4, taps), torch.randn(4), torch.randn(9, 6)
    expected = F.conv_transpose1d(x.cos().T, weight, bias, stride, trimmed).T
    upsample = vocoder_parts.Upsample(form, weight, bias, stride, trimmed)
    assert error(upsample(x, torch.cos), expected) < 1e-5
