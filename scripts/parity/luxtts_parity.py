"""LuxTTS beside what its makers' code gave, on seeded weights: text, mels, modules and a take."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import torch
from comparisons import Comparisons
from makers_luxtts import MakersLux, revisions
from runner import write_takes
from torch import Tensor

from luxtts_probes import RECORDED, SEED, TEXT, TEXTS, Inputs, probe, thinned
from stand_ins import luxtts as stand_in
from stand_ins.inputs import TRANSCRIPT
from voicebox.engines.base import Context
from voicebox.engines.luxtts.engine import LuxEngine
from voicebox.engines.luxtts.flow import GUIDANCE
from voicebox.models.luxtts import LUXTTS

SIZES = {"tiny": False, "published": True}


def probe_makers(makers: MakersLux, inputs: Inputs) -> dict[str, Tensor]:
    mels, tokens = makers.hear(inputs.samples), makers.tokens(TRANSCRIPT)
    times = torch.tensor(inputs.time), torch.tensor(GUIDANCE)
    velocity = makers.model.forward_fm_decoder(
        times[0], *inputs.rows[None].chunk(3, dim=2), guidance_scale=times[1]
    )
    return {
        **{f"tokens of {text}": torch.tensor(makers.tokens(text)) for text in TEXTS},
        "mels": mels,
        "text encoder": makers.model.forward_text_embed([tokens])[0][0],
        "flow decoder": velocity[0],
        "vocoder": makers.vocoder.decode(inputs.mels.T[None]).flatten().clamp(-1, 1),
        "take": makers.speak(tokens, mels, TEXT, SEED),
    }


@torch.inference_mode()
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--published", action="store_true", help="also at the published size")
    parser.add_argument("--break-a-layer", action="store_true", help="to see the check fail")
    parser.add_argument(
        "--record", type=Path, metavar="MAKERS",
        help="compare every number with the makers' checkouts in this folder, and record some",
    )  # fmt: skip
    options, tally = parser.parse_args(), Comparisons()
    recorded = (
        {"revisions": revisions(options.record)}
        if options.record
        else json.loads(RECORDED.read_bytes())
    )
    for size in SIZES if options.published or options.record else ["tiny"]:
        with tempfile.TemporaryDirectory() as name:
            folder, tally.subject = Path(name), size
            stand_in.write(LUXTTS.model(None), folder, SIZES[size])
            engine, inputs = LuxEngine(Context(folder, folder, lambda: None)), Inputs(folder)
            if options.break_a_layer:
                engine.flow.text_stack.layers[0].block.last_share[0] *= 1.1
            ours = probe(engine, inputs)
            if options.record:
                theirs = probe_makers(MakersLux(options.record, folder), inputs)
                recorded[size] = thinned(theirs)
            else:
                ours, theirs = (
                    {part: torch.tensor(numbers) for part, numbers in side.items()}
                    for side in (thinned(ours), recorded[size])
                )
        for part, expected in theirs.items():
            (tally.close if expected.is_floating_point() else tally.equal)(
                part, ours[part], expected
            )
    if options.record:
        write_takes("luxtts", recorded)
    return tally.conclude(f"luxtts against {recorded['revisions']}")


if __name__ == "__main__":
    sys.exit(main())
