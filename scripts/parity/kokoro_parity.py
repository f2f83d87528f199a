"""Kokoro in float32 beside onnxruntime, and each faster precision beside float32."""

import argparse
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import torch
from makers_kokoro import MakersKokoro
from makers_whisper import Listener
from torch import Tensor

from gate.words import words
from spectra import ONNX_GAIN, OnnxKokoro, spectral_distance
from voicebox.engines.base import Context
from voicebox.engines.kokoro.engine import KokoroEngine
from voicebox.engines.kokoro.vocoder import SAMPLE_RATE
from voicebox.folders import find_folders
from voicebox.models.kokoro import KOKORO
from voicebox.models.store import ModelStore
from voicebox.nn.precision import FLOAT32, native_precisions
from voicebox.utterance import Audio, Voice

MAX_DISTANCE_DB = 1.0
SEED = 0
ENGLISH_PRESETS = [preset for preset in KOKORO.presets if preset.language == "en"]


def seeded() -> torch.Generator:
    return torch.Generator().manual_seed(SEED)


def inputs(engine: KokoroEngine, sentences: list[str]) -> Iterator[tuple[Tensor, Tensor]]:
    """The voices take turns."""
    for sentence, preset in zip(sentences, cycle(ENGLISH_PRESETS)):
        (only_pass,) = engine.passes(sentence, engine.prepare(Voice(preset.voice_id, preset.files)))
        yield only_pass.tokens, only_pass.style


def compare_references(engine: KokoroEngine, folder: Path, sentences: list[str]) -> bool:
    onnx, makers = OnnxKokoro(folder), MakersKokoro(folder)
    distances = defaultdict(list)
    for tokens, style in inputs(engine, sentences):
        graph, theirs = onnx(tokens, style), makers(tokens, style, SEED)
        ours, noiseless = (engine.network(tokens, style, noise) for noise in (seeded(), None))
        pairs = {
            "makers to onnxruntime": (theirs, graph),
            "ours to onnxruntime": (ours, graph),
            "ours to onnxruntime, both without noise": (noiseless, graph),
            "makers to onnxruntime at its own level": (theirs, graph * ONNX_GAIN),
            "ours to onnxruntime at its own level": (ours, graph * ONNX_GAIN),
            "ours to makers": (ours, theirs),
            "makers to makers, another seed": (makers(tokens, style, SEED + 1), theirs),
        }
        for name, pair in pairs.items():
            distances[name].append(spectral_distance(*pair))
    for name, values in distances.items():
        print(f"{name}: mean {statistics.mean(values):.3f} dB, worst {max(values):.3f} dB")
    return all(
        ours <= theirs
        for ours, theirs in zip(
            distances["ours to onnxruntime, both without noise"],
            distances["makers to onnxruntime"],
            strict=True,
        )
    )


def compare_precisions(engines: list[KokoroEngine], listener: Listener, lines: list[str]) -> bool:
    """The last engine is the exact one."""
    errors = [0] * len(engines)
    distances: list[list[float]] = [[] for _ in engines]
    for line, (tokens, style) in zip(lines, inputs(engines[-1], lines), strict=True):
        takes = [engine.network(tokens, style, seeded()) for engine in engines]
        for index, take in enumerate(takes):
            distances[index].append(spectral_distance(take, takes[-1]))
            errors[index] += listener.word_errors(Audio(take.numpy(), SAMPLE_RATE), line)
    total = sum(len(words(line)) for line in lines)
    for engine, count, values in zip(engines, errors, distances, strict=True):
        print(
            f"{engine.description}: {count} word errors in {total}; from float32 "
            f"mean {statistics.mean(values):.3f} dB, worst {max(values):.3f} dB"
        )
    return max(errors) <= errors[-1] and max(map(max, distances)) <= MAX_DISTANCE_DB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, help="a text file with a sentence on each line")
    parser.add_argument("--whisper", default="openai/whisper-base", help="default: %(default)s")
    options = parser.parse_args()
    lines = [line for line in options.sentences.read_text("utf-8-sig").splitlines() if line.strip()]
    folders, model = find_folders(), KOKORO.model(None)
    folder = ModelStore(folders.models).snapshot(model)
    context = Context(folder, folders.converted(model.name, model.revision), lambda: None)
    engines = [KokoroEngine(context, precision) for precision in native_precisions()]
    assert engines[-1].description == FLOAT32.name
    agrees = compare_references(engines[-1], folder, lines[: len(ENGLISH_PRESETS)])
    as_good = compare_precisions(engines, Listener(options.whisper), lines)
    print(f"kokoro: float32 agrees with onnxruntime: {agrees}; fast paths as good: {as_good}")
    return 0 if agrees and as_good else 1


if __name__ == "__main__":
    sys.exit(main())
