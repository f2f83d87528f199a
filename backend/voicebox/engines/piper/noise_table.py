"""Makes a Piper voice repeatable.

Its graph draws noise from generators that onnxruntime seeds only when it builds a session. Here
each draw reads a table of noise instead, which is an input that we fill from the request's seed.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper

from voicebox.engines.onnx_file import load_onnx
from voicebox.process import THREADS

NOISE_INPUT = "noise_table"
# A prime, so that wrapping round never lines up with the rows of a tensor.
NOISE_LENGTH = 65_521


class SeededSession:
    """Stands in for the `InferenceSession` that `PiperVoice` runs."""

    def __init__(self, path: Path) -> None:
        model = load_onnx(path)
        graph = model.graph
        graph.input.append(helper.make_tensor_value_info(NOISE_INPUT, TensorProto.FLOAT, [None]))
        nodes: list[NodeProto] = []
        for node in graph.node:
            is_draw = node.op_type == "RandomNormalLike"
            nodes += _table_lookup(node, offset=len(nodes)) if is_draw else [node]
        del graph.node[:]
        graph.node.extend(nodes)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(os.environ.get(THREADS, "").partition(",")[0] or 0)
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        self.seed(0)

    def seed(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def run(self, outputs: None, inputs: dict[str, Any]) -> Any:
        noise = self._random.standard_normal(NOISE_LENGTH, dtype=np.float32)
        return self._session.run(outputs, {**inputs, NOISE_INPUT: noise})


def _table_lookup(draw: NodeProto, offset: int) -> list[NodeProto]:
    nodes: list[NodeProto] = []

    def add(operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{draw.output[0]}/{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    first, step, length = (add("Constant", value_int=n) for n in (offset, 1, NOISE_LENGTH))
    positions = add("Range", first, add("Add", first, add("Size", draw.input[0])), step)
    noise = add("Gather", NOISE_INPUT, add("Mod", positions, length))
    shape = add("Shape", draw.input[0])
    return [*nodes, helper.make_node("Reshape", [noise, shape], draw.output)]
