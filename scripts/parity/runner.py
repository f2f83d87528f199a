"""The command line of an engine's parity check."""

import argparse
import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from comparisons import Comparisons

from gate.options import TESTS
from voicebox.folders import find_folders
from voicebox.models.entries import Model
from voicebox.models.store import ModelStore
from voicebox.nn.decoder import Decoder

# Takes the model's folder, and a path at which to write a recording.
Check = Callable[[Comparisons, Model, Path, Path, argparse.Namespace], None]


def run(
    engine: str,
    models: Sequence[Model],
    affordable: Sequence[Model],
    write_stand_in: Callable[[Model, Path, bool], None],
    check: Check,
    record: Callable[[Path], None],
) -> int:
    """At the published size, only the `affordable` models run unless others are named."""
    parser = argparse.ArgumentParser(description=f"{engine} beside its makers' package")
    parser.add_argument("models", nargs="*", help=", ".join(model.name for model in models))
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument("--published", action="store_true", help="random, at the published size")
    weights.add_argument("--real", action="store_true", help="the installed weights")
    parser.add_argument("--break-a-layer", action="store_true", help="to see the check fail")
    parser.add_argument("--record", action="store_true", help="rewrite the tests' recorded takes")
    options, tally = parser.parse_args(), Comparisons()
    if options.record:
        with tempfile.TemporaryDirectory() as name:
            record(Path(name))
        return 0
    if unknown := set(options.models) - {model.name for model in models}:
        parser.error(f"{engine} has no model named {', '.join(unknown)}")
    installed = ModelStore(find_folders().models)
    usual = affordable if options.published else models
    for model in [model for model in models if model.name in options.models] or usual:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            folder = installed.snapshot(model) if options.real else scratch / "model"
            if not options.real:
                write_stand_in(model, folder, options.published)
            elif not installed.is_downloaded(model):
                print(f"{model.name} is not installed")
                continue
            check(tally, model, folder, scratch / "sample.wav", options)
    kind = "real" if options.real else "published-size random" if options.published else "tiny"
    return tally.conclude(f"{engine} on {kind} weights")


def break_a_layer(decoder: Decoder) -> None:
    decoder.layers[1].block.norms[1].weight[0] *= 1.1


def write_takes(engine: str, takes: dict[str, Any]) -> None:
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(take)}" for name, take in takes.items())
    (TESTS / f"engines/{engine}_takes.json").write_text(f"{{\n{lines}\n}}\n")
