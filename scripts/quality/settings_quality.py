"""Speaks a fixed corpus through the executable, judges it, and compares two settings.

A setting is a list of NAME=VALUE. A name in capitals is a variable for the server, as in
VOICEBOX_PRECISION=float32. Any other is a field of the request, in JSON, as in speed=1.2.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from comparison import Clip, differences, summary
from corpus import ANCHOR, SENTENCES
from judges import Judges, read
from speaking import cloned_profile, speak

from gate import RowFailure, SetupError, client
from gate.options import add_binary, find_binary
from gate.server import running
from voicebox.models.catalogue import find_engine
from voicebox.models.whisper import WHISPERS
from voicebox.utterance import Samples

USUAL_VOICES = {"kokoro": ["af_heart", "am_michael", "bf_emma"]}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("dev.py quality", description=__doc__)
    add = parser.add_argument
    add("--engine", default="kokoro")
    add("--size", help="of the model, if the engine has several")
    add("--voices", nargs="+", help="presets, or recordings to clone; default: a few presets")
    add("--seeds", type=int, default=2)
    add("--setting", nargs="*", default=[], metavar="NAME=VALUE", help="default: the defaults")
    add("--baseline", nargs="*", metavar="NAME=VALUE", help="what to compare it with")
    add("--whisper", choices=WHISPERS, default="base")
    add_binary(parser)
    options = parser.parse_args()
    engine = find_engine(options.engine)
    presets = [preset.voice_id for preset in engine.presets[:3]] or [engine.default_preset or ""]
    options.voices = options.voices or USUAL_VOICES.get(engine.name, presets)
    if not all(options.voices):
        parser.error(f"{engine.name} has no presets; give recordings as --voices")
    return options


def clips_of(
    options: argparse.Namespace, setting: list[str], judges: Judges, speakers: dict[str, Samples]
) -> Iterator[Clip]:
    """The first setting fills in `speakers`, so that both are compared with the same ones."""
    values = dict(item.split("=", 1) for item in setting)
    variables = os.environ | {name: value for name, value in values.items() if name.isupper()}
    fields = {"engine": options.engine, "model_size": options.size, "normalize": False}
    fields |= {name: json.loads(value) for name, value in values.items() if not name.isupper()}
    with (
        tempfile.TemporaryDirectory() as folder,
        running(find_binary(options), Path(folder), variables) as server,
    ):
        http = server.client
        for voice in options.voices:
            if Path(voice).is_file():
                profile_id, anchor = cloned_profile(http, Path(voice)), Path(voice).read_bytes()
            else:
                profile_id = client.create_preset_profile(http, options.engine, voice)
                anchor = speak(http, profile_id, ANCHOR, seed=0, **fields)
            speaker = speakers.setdefault(voice, judges.speaker(read(anchor)))
            for text, seed in product(SENTENCES, range(options.seeds)):
                wav = speak(http, profile_id, text, seed=seed, **fields)
                yield judges.clip(http, wav, voice, text, seed, speaker)


def main() -> int:
    options = parse_options()
    judges, sides = Judges(options.whisper), []
    speakers: dict[str, Samples] = {}
    for setting in [each for each in (options.baseline, options.setting) if each is not None]:
        sides.append(list(clips_of(options, setting, judges, speakers)))
        print(" ".join(setting) or "The defaults")
        for title, value in summary(sides[-1]).items():
            print(f"  {title:30}{value:9.4g}", flush=True)
    found = differences(*sides) if len(sides) == 2 else []
    for each in found:
        print(
            f"{'WORSE' if each.fails else 'ok':7}{each.title:30}{each.change:+9.4f}"
            f"  (threshold {each.threshold:g}, p = {each.chance:.3f})"
        )
    return int(any(each.fails for each in found))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RowFailure, SetupError) as error:
        sys.exit(str(error))
