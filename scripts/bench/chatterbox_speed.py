"""Chatterbox beside its makers' package, at the published size on random weights."""

import argparse
import sys
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path

import torch
from chatterbox_parity import DEFAULTS
from makers_chatterbox import Case, MakersChatterbox
from rounds import MAKERS, Side, median_times, report, verdict

from stand_ins import chatterbox as stand_in
from stand_ins.chatterbox import ENGINES, TURBO, write_recording
from voicebox.audio.tail import without_trailing_noise
from voicebox.engines.base import Context
from voicebox.engines.chatterbox.engine import ChatterboxEngine, ChatterboxVoice
from voicebox.engines.chatterbox.sizes import SAMPLES_PER_TOKEN, TOKENS_PER_SECOND
from voicebox.models.entries import Model
from voicebox.nn import formats
from voicebox.nn.device import open_device
from voicebox.nn.sampling import Randomness

TEXT = "the ferry leaves at dawn and a quick brown fox jumps over the lazy dog "
TEXT_TOKENS = 125  # Of speech, for the text once.
RECORDING_SECONDS, WARM_UP_TOKENS = 10, 10
CPU_TARGET, GPU_TARGET = 2, 3


def text_for(count: int) -> str:
    return TEXT * max(1, round(count / TEXT_TOKENS))


def check_length(samples: int, count: int) -> None:
    """One model drops a token's audio and the other adds three."""
    assert samples / SAMPLES_PER_TOKEN - count in (-1, 3)


@torch.inference_mode()
def speak(engine: ChatterboxEngine, voice: ChatterboxVoice, count: int) -> None:
    randomness, text = Randomness(1), engine.read(text_for(count), "en")
    endless = engine.network.t3.tokens(voice.memorised, text, DEFAULTS, randomness, count + 1)
    audio = engine.render(list(islice(endless, count + 1))[:count], voice, randomness)
    without_trailing_noise(audio)
    check_length(len(engine.watermark(audio).samples), count)


def speak_as_makers(makers: MakersChatterbox, count: int) -> None:
    check_length(len(makers.speak(Case(text_for(count), options=DEFAULTS), count, count)), count)


def load_sides(model: Model, device: str, every_precision: bool, scratch: Path) -> dict[str, Side]:
    """Each with its voice prepared."""
    folder, sample = scratch / "model", scratch / "sample.wav"
    stand_in.write(model, folder, published=True)
    voice = write_recording(sample, RECORDING_SECONDS)
    makers = MakersChatterbox(folder, stand_in.sizes_of(model, True), model == TURBO, device)
    makers.model.prepare_conditionals(sample)
    sides: dict[str, Side] = {MAKERS: partial(speak_as_makers, makers)}
    default = formats.choose_format(open_device(device))
    others = (default.exact, formats.INT8) if every_precision and default is formats.MIXED else ()
    for form in (default, *others):
        started = time.perf_counter()
        engine = ENGINES[model](Context(folder, scratch, lambda: None, device), form=form)
        loaded, prepared = time.perf_counter(), engine.prepare(voice)
        print(
            f"Loaded {engine.description} in {loaded - started:.1f} s, "
            f"and its voice in {time.perf_counter() - loaded:.1f} s"
        )
        sides[form.name] = partial(speak, engine, prepared)
    return sides


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", choices=[model.name for model in ENGINES])
    parser.add_argument("--tokens", type=int, nargs="+", default=[TEXT_TOKENS], help="of 40 ms")
    parser.add_argument("--device", default="cpu", help="torch's name for it")
    parser.add_argument("--every-precision", action="store_true", help="not just the default")
    options, ratios = parser.parse_args(), []
    target = CPU_TARGET if options.device == "cpu" else GPU_TARGET
    for model in (model for model in ENGINES if options.model in (None, model.name)):
        with tempfile.TemporaryDirectory() as scratch:
            sides = load_sides(model, options.device, options.every_precision, Path(scratch))
            for count in options.tokens:
                medians = median_times(sides, WARM_UP_TOKENS, count)
                title = f"{model.name}, {count} tokens"
                ratios.append(report(title, medians, count / TOKENS_PER_SECOND))
            del sides
    return verdict(ratios, target)


if __name__ == "__main__":
    sys.exit(main())
