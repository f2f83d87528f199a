"""The other ways to run Kokoro, in this process and behind `kokoro-onnx`'s own text handling."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import openvino
from huggingface_hub import hf_hub_download
from kokoro_onnx import Kokoro
from sides import ROOT, VOICE, Timed

from voicebox.folders import find_folders
from voicebox.models.kokoro import KOKORO
from voicebox.models.store import ModelStore
from voicebox.utterance import Audio

REFERENCE = "kokoro-onnx"
DOWNLOADS = ROOT / "build/peer-models"


class OpenVinoSession:
    """It multiplies in bfloat16 where the processor can."""

    def __init__(self, file: Path) -> None:
        self._model = openvino.Core().compile_model(file, "CPU", {"PERFORMANCE_HINT": "LATENCY"})
        self.precision = self._model.get_property("INFERENCE_PRECISION_HINT").get_type_name()

    def run(self, outputs: None, inputs: dict[str, Any]) -> Any:
        return self._model(inputs).to_tuple()


def load_peers(scratch: Path) -> dict[str, Timed]:
    model = KOKORO.model(None)
    folder, voices = ModelStore(find_folders().models).snapshot(model), scratch / "voices.npz"
    np.savez(voices, voice=np.fromfile(folder / f"voices/{VOICE}.bin", "<f4").reshape(-1, 1, 256))
    exact = folder / "onnx/model.onnx"
    assert model.repo
    quantised = hf_hub_download(
        model.repo, "onnx/model_quantized.onnx", revision=model.revision, cache_dir=DOWNLOADS
    )
    plain, narrow, compiled = (Kokoro(str(file), str(voices)) for file in (exact, quantised, exact))
    compiled.sess = OpenVinoSession(exact)
    return {
        REFERENCE: _timed(plain),
        "quantised ONNX": _timed(narrow),
        f"OpenVINO {compiled.sess.precision}": _timed(compiled),
    }


def _timed(peer: Kokoro) -> Timed:
    def speak(text: str) -> tuple[Audio, float]:
        started = time.perf_counter()
        samples, rate = peer.create(text, "voice")
        return Audio(samples, rate), time.perf_counter() - started

    return speak
