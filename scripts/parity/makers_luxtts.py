"""The makers' code, from checkouts of LuxTTS and LinaCodec that lie side by side in one folder."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock, patch

import torch
from makers import bare_package, prepare_imports
from torch import Tensor
from torch.nn.utils.parametrize import remove_parametrizations

from voicebox.engines.luxtts.config import MEL_RATE, MEL_SCALE
from voicebox.engines.luxtts.engine import LEAST_RMS

CHECKOUTS = ("LuxTTS", "LinaCodec")
HIDDEN_SPEED = 1.3
# Their recogniser, their downloads and their training need these.
UNUSED = (
    "encodec", "librosa", "pydub", "pydub.silence", "torch.utils.tensorboard", "transformers",
    "zipvoice.onnx_modeling",
)  # fmt: skip


def revisions(makers: Path) -> dict[str, str]:
    heads = (["git", "-C", str(makers / name), "rev-parse", "HEAD"] for name in CHECKOUTS)
    found = (subprocess.check_output(command, text=True).strip() for command in heads)
    return dict(zip(CHECKOUTS, found, strict=True))


class MakersLux:
    def __init__(self, makers: Path, folder: Path) -> None:
        prepare_imports()
        sys.modules.update({name: MagicMock() for name in UNUSED})
        sys.path.append(str(makers / "LuxTTS"))
        bare_package("linacodec", makers / "LinaCodec/src/linacodec")
        from zipvoice import modeling_utils as theirs

        self._theirs, self.features = theirs, theirs.VocosFbank()
        self.tokenizer = theirs.EmiliaTokenizer(folder / "tokens.txt")
        sizes = json.loads((folder / "config.json").read_bytes())["model"]
        vocabulary = {"vocab_size": self.tokenizer.vocab_size, "pad_id": self.tokenizer.pad_id}
        self.model = theirs.ZipVoiceDistill(**sizes, **vocabulary).eval()
        self.model.load_state_dict(torch.load(folder / "model.pt", weights_only=True)["model"])
        self.vocoder = theirs.Vocos.from_hparams(folder / "vocoder/config.yaml").eval()
        for layer in self.vocoder.upsampler.upsample_layers:
            remove_parametrizations(layer, "weight")
        self.vocoder.load_state_dict(torch.load(folder / "vocoder/vocos.bin", weights_only=True))
        self.vocoder.freq_range = 12_000

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.texts_to_token_ids([text])[0])

    def hear(self, samples: Tensor) -> Tensor:
        raised, _ = self._theirs.rms_norm(samples[None], LEAST_RMS)
        return MEL_SCALE * torch.as_tensor(self.features.extract(raised, MEL_RATE))

    def speak(self, tokens: list[int], mels: Tensor, text: str, seed: int) -> Tensor:
        """At the recording's own pace, and not scaled down."""
        torch.manual_seed(seed)
        prompt = [tokens], torch.tensor([len(mels)]), mels[None], LEAST_RMS
        parts = self.model, self.vocoder, self.tokenizer
        samples: Tensor = self._theirs.generate(*prompt, text, *parts, speed=1 / HIDDEN_SPEED)[0]
        return samples

    def use_onnx(self, file: Path) -> None:
        """On a processor the makers run the flow in onnxruntime, from their own export."""
        import onnxruntime
        from zipvoice.bin import onnx_export as export

        plain = export.convert_scaled_to_non_scaled(self.model, is_onnx=True)
        with torch.no_grad(), patch("torch.onnx.export", partial(torch.onnx.export, dynamo=False)):
            export.export_fm_decoder(export.OnnxFlowMatchingModel(plain, distill=True), str(file))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(file, options)

        def velocity(xt: Tensor, padding_mask: Tensor, **inputs: Any) -> Tensor:
            feed = {name: tensor.numpy() for name, tensor in (inputs | {"x": xt}).items()}
            return torch.from_numpy(session.run(None, feed)[0])

        self.model.solver.model.model_func = velocity
