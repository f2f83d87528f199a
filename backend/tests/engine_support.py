"""Helpers for tests that run an engine in their own process."""

import importlib
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from stand_ins.inputs import stored
from voicebox.engines.base import Context
from voicebox.models.catalogue import ENGINES, find_model
from voicebox.models.store import ModelStore
from voicebox.utterance import Utterance, Voice

TEXT = "The ferry leaves at dawn."


def folder_of(name, models):
    return ModelStore(models).snapshot(find_model(name))


def load(name, models, check_cancelled=lambda: None, **choices):
    entry = next(engine for engine in ENGINES if find_model(name) in engine.models)
    context = Context(folder_of(name, models), Path(name), check_cancelled)
    engine = importlib.import_module(entry.module).ENGINE(context, **choices)
    engine.default_options = entry.options().model_dump()
    engine.files_to_hear = entry.files_to_hear("en")
    return engine


def voice_of(folder, *samples):
    """Each sample is its sound and its transcript."""
    recordings = (stored(folder / f"{n}.wav", *sample) for n, sample in enumerate(samples))
    return Voice(recordings=tuple(recordings))


def parts(engine, voice, text=TEXT, **fields):
    utterance = Utterance(text, voice, **{"options": engine.default_options} | fields)
    return (take.audio.samples for take in engine.speak(utterance, prepared(engine, voice)))


def prepared(engine, voice):
    return engine.prepare(replace(voice, files=engine.files_to_hear))


def spoken(*arguments, **fields):
    return np.concatenate(list(parts(*arguments, **fields)))


def table(file):
    header, *rows = (line.split("\t") for line in file.read_text().splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def listed(rows, column="shape"):
    """The names and shapes in a list of tensors."""
    for row in rows:
        if (shape := row[column]) != "-":
            sizes = () if shape == "scalar" else tuple(map(int, shape.split("x")))
            yield from ((name, sizes) for name in _expanded(row["name"]))


def _expanded(name):
    """A run of layers is written {0..27}, and a few {9,14}."""
    if not (braces := re.search(r"{(.*?)}", name)):
        return [name]
    numbers = [int(number) for number in re.findall(r"\d+", braces[1])]
    numbers = range(numbers[0], numbers[1] + 1) if ".." in braces[1] else numbers
    return [each for n in numbers for each in _expanded(name.replace(braces[0], str(n), 1))]
