"""Rewrites a graph so that each of its random draws reads from one more input."""

from pathlib import Path
from typing import Any

from onnx import NodeProto, TensorProto, helper

from voicebox.engines.onnx_file import load_onnx


def with_noise_table(path: Path, table: str, table_length: int) -> bytes:
    model = load_onnx(path)
    graph = model.graph
    graph.input.append(helper.make_tensor_value_info(table, TensorProto.FLOAT, [None]))
    nodes: list[NodeProto] = []
    for node in graph.node:
        is_draw = node.op_type == "RandomNormalLike"
        nodes += _lookup(node, table, table_length, offset=len(nodes)) if is_draw else [node]
    del graph.node[:]
    graph.node.extend(nodes)
    content: bytes = model.SerializeToString()
    return content


def _lookup(draw: NodeProto, table: str, table_length: int, offset: int) -> list[NodeProto]:
    nodes: list[NodeProto] = []

    def add(operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{draw.output[0]}/{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    first, step, length = (add("Constant", value_int=n) for n in (offset, 1, table_length))
    positions = add("Range", first, add("Add", first, add("Size", draw.input[0])), step)
    noise = add("Gather", table, add("Mod", positions, length))
    shape = add("Shape", draw.input[0])
    return [*nodes, helper.make_node("Reshape", [noise, shape], draw.output)]
