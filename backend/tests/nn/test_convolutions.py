import pytest
import torch
import torch.nn.functional as F

from voicebox.nn import formats, mkl, vocoder_parts
from voicebox.nn.conv import Upsample
from voicebox.nn.istft import inverse_stft


def randomised(module):
    torch.manual_seed(0)
    for parameter in module.requires_grad_(False).parameters():
        parameter.normal_(0, 0.1)
    return module


def error(result, expected):
    assert result.shape == expected.shape
    return ((result - expected).norm() / expected.norm()).item()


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
