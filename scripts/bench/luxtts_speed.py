"""LuxTTS beside its makers' code in torch and in onnxruntime, at the published size."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from makers_luxtts import MakersLux
from rounds import MAKERS, Side, median_times, report, verdict

from luxtts_probes import Inputs
from stand_ins import luxtts as stand_in
from voicebox.engines.base import Context
from voicebox.engines.luxtts.engine import LuxEngine
from voicebox.models.luxtts import LUXTTS
from voicebox.nn.formats import INT8
from voicebox.utterance import Utterance, Voice

SENTENCE = "The ferry to the islands leaves at dawn. "
RECORDING_SECONDS, TARGET = 5, 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("makers", type=Path, help="holds checkouts of LuxTTS and LinaCodec")
    parser.add_argument("--sentences", type=int, nargs="+", default=[1, 3], help="of 4 s each")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stand_in.write(LUXTTS.model(None), folder, published=True)
        engine, narrow = (
            LuxEngine(Context(folder, folder, lambda: None), form=form) for form in (None, INT8)
        )
        voice = engine.prepare(Inputs(folder, RECORDING_SECONDS).voice)

        def seconds(engine: LuxEngine, count: int) -> float:
            (take,) = engine.speak(Utterance(SENTENCE * count, Voice()), voice)
            return take.audio.seconds

        def speak(engine: LuxEngine, count: int) -> None:
            seconds(engine, count)

        def speak_as(makers: MakersLux, count: int) -> None:
            makers.speak(voice.tokens, voice.mels, SENTENCE * count, seed=0)

        in_torch, in_onnx = (MakersLux(options.makers, folder) for _ in range(2))
        in_onnx.use_onnx(folder / "flow.onnx")
        sides: dict[str, Side] = {
            f"{MAKERS} in torch": partial(speak_as, in_torch),
            f"{MAKERS} in onnxruntime": partial(speak_as, in_onnx),
            **{each.description: partial(speak, each) for each in (engine, narrow)},
        }
        ratios = [
            report(f"{count} sentences", median_times(sides, count, count), seconds(engine, count))
            for count in options.sentences
        ]
    return verdict(ratios, TARGET)


if __name__ == "__main__":
    sys.exit(main())
