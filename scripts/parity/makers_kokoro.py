"""The makers' torch model, given the weights recovered from the ONNX file."""

import sys
import tempfile
import warnings
from pathlib import Path
from types import ModuleType

import torch
from torch import Tensor, nn

from voicebox.engines.kokoro.onnx_weights import recover_weights

# The sizes that the recovered tensors have.
CONFIG = {
    "vocab": {},
    "n_token": 178,
    "hidden_dim": 512,
    "style_dim": 128,
    "n_layer": 3,
    "max_dur": 50,
    "dropout": 0.0,
    "n_mels": 80,
    "text_encoder_kernel_size": 5,
    "plbert": {"hidden_size": 768, "num_attention_heads": 12, "intermediate_size": 2048},
    "istftnet": {
        "resblock_kernel_sizes": [3, 7, 11],
        "resblock_dilation_sizes": [[1, 3, 5]] * 3,
        "upsample_rates": [10, 6],
        "upsample_kernel_sizes": [20, 12],
        "upsample_initial_channel": 512,
        "gen_istft_n_fft": 20,
        "gen_istft_hop_size": 5,
    },
}
# Absent from the graph: a layer that is never run, and norms' affines that are left at identity.
UNUSED = (".pooler.", ".norm.weight", ".norm.bias")


class MakersKokoro:
    def __init__(self, folder: Path) -> None:
        # The package imports its text front end at once, which needs spaCy and is not used here.
        sys.modules["kokoro.pipeline"] = front_end = ModuleType("kokoro.pipeline")
        vars(front_end)["KPipeline"] = None
        from kokoro.model import KModel

        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            torch.save({}, empty := Path(scratch, "empty.pth"))
            self._model = KModel("local", CONFIG, str(empty)).eval()
        for module in self._model.modules():
            if hasattr(module, "weight_g"):
                nn.utils.remove_weight_norm(module)
        weights = recover_weights(folder / "onnx/model.onnx")
        missing, extra = self._model.load_state_dict(weights, strict=False)
        missing = [name for name in missing if not any(part in name for part in UNUSED)]
        if missing or extra:
            raise ValueError(f"Missing tensors: {missing}; unexpected: {extra}")

    def __call__(self, tokens: Tensor, style: Tensor, seed: int) -> Tensor:
        torch.manual_seed(seed)
        samples: Tensor = self._model.forward_with_tokens(tokens[None], style[None])[0]
        return samples
