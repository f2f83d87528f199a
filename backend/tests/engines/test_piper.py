"""The rewritten graph that is kept for each voice."""

import os
import shutil

import numpy as np

from support import installed
from voicebox.engines.base import Context
from voicebox.engines.piper.engine import PiperEngine
from voicebox.models.piper import PIPER, PIPER_DEFAULT
from voicebox.utterance import Utterance, Voice


def test_it_is_reused_until_it_is_damaged_or_its_source_changes(tmp_path):
    for file in PIPER_DEFAULT.files:
        shutil.copy(installed(PIPER) / file, tmp_path)
    voice = Voice("copy", tuple(file.rpartition("/")[2] for file in PIPER_DEFAULT.files))

    def spoken(cache=tmp_path / "cache"):
        engine = PiperEngine(Context(tmp_path, cache, lambda: None))
        return next(engine.speak(Utterance("Hi.", voice), engine.prepare(voice))).audio.samples

    first = spoken()
    (kept,) = tmp_path.glob("cache/*/*.onnx")
    made = kept.stat()
    assert np.array_equal(spoken(), first) and kept.stat().st_mtime_ns == made.st_mtime_ns
    os.truncate(kept, made.st_size // 2)
    assert np.array_equal(spoken(), first) and kept.stat().st_size == made.st_size
    os.utime(tmp_path / voice.files[1], (0, 0))
    spoken()
    assert not kept.exists() and len(list(tmp_path.glob("cache/*/*.onnx"))) == 1
    assert np.array_equal(spoken(tmp_path / voice.files[0] / "not a folder"), first)
