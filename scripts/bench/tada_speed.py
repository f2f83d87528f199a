"""TADA 1B beside its makers' package, at the published size on random weights."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import torch
from makers_tada import MakersTada
from rounds import MAKERS, Side, median_times, report, verdict
from tada_parity import write_recording

from stand_ins import tada as stand_in
from voicebox.engines.base import Context
from voicebox.engines.tada.engine import TadaEngine
from voicebox.engines.tada.speaker import TadaVoice
from voicebox.models.tada import TADA
from voicebox.nn import formats
from voicebox.nn.device import open_device
from voicebox.utterance import Utterance, Voice

RECORDING_SECONDS, WARM_UP_TOKENS, TARGET = 10, 3, 2
TOKENS_PER_SECOND = 3.5  # In ordinary English. Random weights' own gaps are about half as long.


def text_of(tokens: int) -> str:
    """A capital is a token in the stand-in's vocabulary, as are these words and the stop."""
    return "A" + " dog" * (tokens - 2) + "."


def speak(engine: TadaEngine, voice: TadaVoice, tokens: int) -> None:
    assert len(engine.vocabulary(text_of(tokens))) == tokens
    list(engine.speak(Utterance(text_of(tokens), Voice(), seed=1), voice))


@torch.inference_mode()
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, nargs="+", default=[18], help="of text")
    parser.add_argument("--every-precision", action="store_true", help="not just the default")
    options, default = parser.parse_args(), formats.choose_format(open_device("cpu"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stand_in.write(TADA.model("1B"), folder, published=True)
        voice, samples = write_recording(folder / "sample.wav", RECORDING_SECONDS)
        makers = MakersTada(folder)
        heard = makers.hear(samples, stand_in.TRANSCRIPT)

        def speak_as_makers(tokens: int) -> None:
            assert makers.speak(heard, text_of(tokens), seed=1).audio[0] is not None

        sides: dict[str, Side] = {MAKERS: speak_as_makers}
        for form in (default, formats.INT8) if options.every_precision else (default,):
            engine = TadaEngine(Context(folder, folder, lambda: None), form=form)
            sides[form.name] = partial(speak, engine, engine.prepare(voice))
        ratios = [
            report(
                f"{count} tokens",
                median_times(sides, WARM_UP_TOKENS, count),
                count / TOKENS_PER_SECOND,
            )
            for count in options.tokens
        ]
    return verdict(ratios, TARGET)


if __name__ == "__main__":
    sys.exit(main())
