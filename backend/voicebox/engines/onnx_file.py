from pathlib import Path

import onnx

from voicebox.engines.model_files import reading


def load_onnx(path: Path) -> onnx.ModelProto:
    with reading(path):
        model = onnx.load(path, load_external_data=False)
        if not model.graph.node:
            raise ValueError("An empty file parses as an empty model")
        return model
