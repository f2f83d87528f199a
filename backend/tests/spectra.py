"""How far apart two renderings of the same speech are. The parity script uses it too."""

from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import Tensor

# The ONNX export's inverse STFT does not divide by the window's overlap, which is 1.5.
ONNX_GAIN = 1.5


def spectral_distance(first: Tensor, second: Tensor) -> float:
    """The mean absolute difference of their log spectra, in dB."""
    assert first.shape == second.shape, f"lengths differ: {first.shape} and {second.shape}"
    window = torch.hann_window(1024)
    spectra = torch.stft(
        torch.stack([first, second]), 1024, 256, window=window, return_complex=True
    )
    levels = 20 * torch.log10(spectra.abs() + 0.01)
    return (levels[0] - levels[1]).abs().mean().item()


class OnnxKokoro:
    """The published graph, at the level of the makers' torch model."""

    def __init__(self, folder: Path) -> None:
        self._session = onnxruntime.InferenceSession(folder / "onnx/model.onnx")

    def __call__(self, tokens: Tensor, style: Tensor) -> Tensor:
        inputs = {
            "input_ids": tokens[None].numpy(),
            "style": style[None].numpy(),
            "speed": np.ones(1, np.float32),
        }
        return torch.from_numpy(self._session.run(None, inputs)[0]).flatten() / ONNX_GAIN
