"""Recovers the makers' tensors, under the makers' names, from the published ONNX graph."""

from collections.abc import Iterator
from pathlib import Path

import torch
from onnx import NodeProto, numpy_helper
from torch import Tensor

from voicebox.engines.onnx_file import load_onnx

# The export's positions (input, output, forget, cell) of torch's (input, forget, cell, output).
TORCH_GATE_ORDER = [0, 2, 3, 1]


def recover_weights(path: Path) -> dict[str, Tensor]:
    graph = load_onnx(path).graph
    stored = {item.name: torch.tensor(numpy_helper.to_array(item)) for item in graph.initializer}
    # Parameters that kept their names sit under one extra "encoder." or "decoder.".
    weights = {
        name.split(".", 1)[1]: tensor
        for name, tensor in stored.items()
        if name.startswith(("encoder.", "decoder.")) and ".stft." not in name
    }
    bias_added_to = {
        node.input[1]: node.input[0]
        for node in graph.node
        if node.op_type == "Add" and node.input[0].endswith(".bias")
    }
    for node in graph.node:
        if node.op_type in ("Conv", "ConvTranspose") and "/stft/" not in node.name:
            named = len(node.input) > 2
            layer = _layer_of_bias(node.input[2]) if named else _layer_of_node(node)
            weights[f"{layer}.weight"] = stored[node.input[1]]
        elif node.op_type == "MatMul" and node.output[0] in bias_added_to:
            layer = _layer_of_bias(bias_added_to[node.output[0]])
            weights[f"{layer}.weight"] = stored[node.input[1]].T
        elif node.op_type == "LSTM":
            weights.update(_lstm_weights(node, stored))
    return weights


def _layer_of_bias(name: str) -> str:
    return name.split(".", 1)[1].removesuffix(".bias")


def _layer_of_node(node: NodeProto) -> str:
    _, _, *path, _ = node.name.split("/")
    if path[0].startswith(("F0.", "N.", "shared")):
        path.insert(0, "predictor")
    return ".".join(path)


def _lstm_weights(node: NodeProto, stored: dict[str, Tensor]) -> Iterator[tuple[str, Tensor]]:
    inputs, recurrent, biases = (stored[name] for name in node.input[1:4])
    input_bias, recurrent_bias = biases.chunk(2, dim=1)
    parts = {
        "weight_ih": inputs,
        "weight_hh": recurrent,
        "bias_ih": input_bias,
        "bias_hh": recurrent_bias,
    }
    for part, directions in parts.items():
        for suffix, gates in zip(("l0", "l0_reverse"), directions, strict=True):
            reordered = gates.unflatten(0, (4, -1))[TORCH_GATE_ORDER].flatten(0, 1)
            yield f"{_layer_of_node(node)}.{part}_{suffix}", reordered
