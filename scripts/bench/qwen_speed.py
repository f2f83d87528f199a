"""Qwen3-TTS beside its makers' package, at the published size on random weights."""

import argparse
import sys
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path

import torch
from makers_qwen import Case, MakersQwen
from qwen_parity import RATE, write_recording
from rounds import MAKERS, Side, median_times

from stand_ins import inputs
from stand_ins import qwen as stand_in
from voicebox.engines.base import Context
from voicebox.engines.qwen.engine import QwenEngine, QwenVoice
from voicebox.models.catalogue import find_model
from voicebox.nn import formats
from voicebox.nn.device import open_device
from voicebox.utterance import Recording, Utterance, Voice

TEXT = "the ferry leaves at dawn and a quick brown fox jumps over the lazy dog"
FRAME_SECONDS, RECORDING_SECONDS, WARM_UP_FRAMES = 0.08, 10, 4
RATIO_TARGETS = {formats.MIXED.name: 2, formats.INT8.name: 4}
GPU_SPEED_TARGET, GPU_FIRST_AUDIO_SECONDS = 8, 0.1  # For an H100.


@torch.inference_mode()
def speak(engine: QwenEngine, voice: QwenVoice, count: int) -> float:
    started = time.perf_counter()
    prompt = engine.prompt(Utterance(TEXT, Voice()), voice)
    takes = engine.render(islice(engine.network.talker.frames(prompt, seed=1), count), voice)
    seconds, first_audio = next(takes).audio.seconds, time.perf_counter() - started
    assert round((seconds + sum(take.audio.seconds for take in takes)) / FRAME_SECONDS) == count
    return first_audio


def speak_as_makers(makers: MakersQwen, case: Case, likeness: object, count: int) -> None:
    assert round(len(makers.speak(case, likeness, count)) / RATE / FRAME_SECONDS) == count


def load_sides(name: str, device: str, scratch: Path) -> dict[str, Side]:
    """Each with its voice prepared."""
    model, folder, sample = find_model(name), scratch / "model", scratch / "sample.wav"
    stand_in.write(model, folder, published=True, ends=False)
    _, paused = write_recording(sample, RECORDING_SECONDS)
    default = formats.choose_format(open_device(device))
    transcript = None
    if model.only_designs:
        case, voice = Case(TEXT, instruct="A calm voice."), Voice(description="A calm voice.")
    elif model.repo and model.repo.endswith("Base"):
        case, voice = Case(TEXT), Voice(recordings=(Recording(str(sample), inputs.TRANSCRIPT),))
        transcript = inputs.TRANSCRIPT
    else:
        case, voice = Case(TEXT, preset="Ryan"), Voice("Ryan")

    sides: dict[str, Side] = {}
    if device == "cpu":  # A GPU's targets are not ratios.
        makers = MakersQwen(folder)
        likeness = transcript and makers.likeness(paused, transcript)
        sides[MAKERS] = partial(speak_as_makers, makers, case, likeness)
    for form in (default, formats.INT8) if default is formats.MIXED else (default,):
        started = time.perf_counter()
        engine = QwenEngine(Context(folder, scratch, lambda: None, device), form=form)
        print(f"Loaded {engine.description} in {time.perf_counter() - started:.1f} s")
        sides[form.name] = partial(speak, engine, engine.prepare(voice))
    return sides


def compare(sides: dict[str, Side], frames: int) -> bool:
    medians, met = median_times(sides, WARM_UP_FRAMES, frames), []
    for name, (elapsed, first_audio) in medians.items():
        speed = frames * FRAME_SECONDS / elapsed
        print(f"{name}: {speed:.2f}x real time, first audio after {first_audio:.3f} s")
        if MAKERS in medians and name != MAKERS:
            ratio, target = medians[MAKERS][0] / elapsed, RATIO_TARGETS.get(name, 1)
            print(f"  {ratio:.2f} times the makers' (target {target})")
            met.append(ratio >= target)
        elif name != MAKERS:
            met.append(speed >= GPU_SPEED_TARGET and first_audio < GPU_FIRST_AUDIO_SECONDS)
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="qwen-custom-voice-0.6B")
    parser.add_argument("--frames", type=int, default=60, help="of 80 ms; default: %(default)s")
    parser.add_argument("--device", default="cpu", help="torch's name for it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sides = load_sides(options.model, options.device, Path(scratch))
        passed = compare(sides, options.frames)
    print("Passed" if passed else "FAILED: a target was missed")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
