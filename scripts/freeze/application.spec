# The real application, as one folder.
import os
import sys
from pathlib import Path

import torch
from PyInstaller.utils.hooks import (
    collect_data_files, collect_submodules, copy_metadata,
)

from voicebox import APP_NAME, NOTICES_FILE
from voicebox.api import docs, page
from voicebox.engines.chatterbox import watermark
from voicebox.models.catalogue import ENGINES
from voicebox.models.llms import MODULE as LLM_MODULE
from voicebox.models.whisper import MODULE as WHISPER_MODULE

sys.path.insert(0, SPECPATH)
from notices import notices_for

NAME = os.environ.get("VOICEBOX_BUILD_NAME", APP_NAME)
BACKEND = Path(SPECPATH).parent.parent / "backend"
# Optional imports of the libraries, which would bring in the development tools.
UNUSED = [
    "_pytest", "hypothesis", "mypy", "pydantic.mypy", "py", "pytest", "setuptools",
    "sympy", "networkx", "jinja2", "pygments", "tkinter", "zstandard",
    "onnx.reference", "onnxruntime.tools", "onnxruntime.transformers", "piper.train",
    "torch._dynamo", "torch._inductor", "torch.onnx",
    "marine", "sudachidict_core", "hf_xet",
    "charset_normalizer", "markdown_it", "requests", "rich", "urllib3",
    "playwright", "scipy", "jsonschema", "jwt",
    "PIL._avif", "PIL._imagingcms", "PIL._imagingft", "PIL._imagingtk", "PIL._imagingmath",
]

# Three quarters of the watermark's file are its detector.
marker = Path(workpath) / Path(watermark.WEIGHTS_FILE).name
tensors = watermark.read_weights()
torch.save({"model": {n: t.clone() for n, t in tensors.items() if n.startswith("encoder.")}}, marker)

analysis = Analysis(
    [str(BACKEND / "voicebox/__main__.py")],
    pathex=[str(BACKEND)],
    hookspath=[str(Path(SPECPATH) / "hooks")],
    hiddenimports=[
        *(engine.module for engine in ENGINES),
        WHISPER_MODULE,
        LLM_MODULE,
        *collect_submodules("pyopenjtalk"),  # Its compiled part imports some of them.
    ],
    datas=[
        *collect_data_files("piper", includes=["espeak-ng-data", "hebrew", "tashkeel"]),
        *collect_data_files("misaki", includes=["data/us_*.json", "data/gb_*.json"]),
        *collect_data_files("pyopenjtalk", includes=["dictionary", "yomi_model/*.onnx"]),
        *collect_data_files("pypinyin", includes=["*.json"]),
        *collect_data_files("proces"),
        *collect_data_files("faster_whisper", includes=["assets/*.onnx"]),
        *collect_data_files("swift_f0", includes=["*.onnx"]),
        *collect_data_files(docs.PACKAGE, includes=[f"static/{name}" for name in docs.ASSETS]),
        (str(page.FOLDER), "voicebox/web"),
        *copy_metadata("swift-f0"),
        *copy_metadata(watermark.PACKAGE),
        (str(marker), str(Path(watermark.WEIGHTS_FILE).parent)),
    ],
    excludes=UNUSED,
)
notices = Path(workpath) / NOTICES_FILE
notices.write_text(notices_for([*analysis.pure, *analysis.binaries, *analysis.datas]), "utf-8")
analysis.datas.append((f"voicebox/{NOTICES_FILE}", str(notices), "DATA"))
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name=NAME)
COLLECT(program, analysis.binaries, analysis.datas, name=NAME)
