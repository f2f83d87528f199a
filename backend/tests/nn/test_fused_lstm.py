import pytest
import torch

from voicebox.nn import fused_lstm
from voicebox.nn.kernels.target import host_target


@pytest.mark.parametrize("lanes", [4, 8, 16])
def test_it_equals_torchs_lstm(monkeypatch, lanes):
    torch.manual_seed(0)
    monkeypatch.setattr(fused_lstm, "host_target", lambda: host_target()._replace(lanes=lanes))
    lstm = torch.nn.LSTM(50, 96, bidirectional=True).requires_grad_(False)
    fast = fused_lstm.FusedLstm(lstm)
    for length in (1, 2, 77):
        x = torch.randn(length, 50) * 3
        torch.testing.assert_close(fast(x)[0], lstm(x)[0], atol=3e-6, rtol=0)


def test_its_gates_saturate():
    torch.manual_seed(0)
    lstm = torch.nn.LSTM(1, 32, bidirectional=True).requires_grad_(False)
    x = torch.tensor([[1e3], [-1e3], [1e9], [0], [-1e30]])
    torch.testing.assert_close(fused_lstm.FusedLstm(lstm)(x)[0], lstm(x)[0], atol=3e-6, rtol=0)
