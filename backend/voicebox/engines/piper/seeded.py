"""Makes a Piper voice repeatable.

Its graph draws noise from generators that onnxruntime seeds only when it builds a session. Here
each draw reads a table of noise instead, which is an input that we fill from the request's seed.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from voicebox.engines.converted import keep_converted
from voicebox.process import THREADS

NOISE_INPUT = "noise_table"
# A prime, so that wrapping round never lines up with the rows of a tensor.
NOISE_LENGTH = 65_521
# Part of the kept file's name: raise it whenever the rewriting's result changes.
LAYOUT_VERSION = 1


class SeededSession:
    """Stands in for the `InferenceSession` that `PiperVoice` runs."""

    def __init__(self, path: Path, cache: Path) -> None:
        self._session = _rewritten_session(path, cache)
        self.seed(0)

    def seed(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def run(self, outputs: None, inputs: dict[str, Any]) -> Any:
        noise = self._random.standard_normal(NOISE_LENGTH, dtype=np.float32)
        return self._session.run(outputs, {**inputs, NOISE_INPUT: noise})


def _rewritten_session(path: Path, cache: Path) -> onnxruntime.InferenceSession:
    """The rewritten graph is kept, as importing `onnx` takes longer than the rest of a load."""
    state = path.stat()
    kept = cache / path.stem / f"{LAYOUT_VERSION}-{state.st_size}-{state.st_mtime_ns}.onnx"
    with suppress(Exception):  # Missing or damaged. onnxruntime's errors share no narrower class.
        return _session(kept)
    from voicebox.engines.piper.noise_table import with_noise_table

    graph = with_noise_table(path, NOISE_INPUT, NOISE_LENGTH)
    session = _session(graph)
    keep_converted(kept, graph)
    return session


def _session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ.get(THREADS, "").partition(",")[0] or 0)
    options.enable_mem_pattern = False  # It plans memory for a shape, and no two texts share one.
    # Its threads would go on spinning while the server levels and encodes what they made.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
