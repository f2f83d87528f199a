"""Clones readers from all but their shortest recording, and judges the clones against that one.

A recording's name starts with its reader and a hyphen, as in LibriSpeech.
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import httpx
import numpy as np
from comparison import Clip, summary
from corpus import SENTENCES
from judges import Judges, read
from speaking import cloned_profile, speak

from gate.options import add_binary, find_binary
from gate.server import running
from voicebox.models.whisper import WHISPERS
from voicebox.utterance import Samples

MIN_SIMILARITY, MAX_WORD_ERRORS, MAX_FIT_SECONDS = 0.81, 0.05, 60
# Of about six seconds each, like the recordings: the encoder is unsure of a short clip.
TEXTS = [text for text in SENTENCES if len(text) > 88][:4]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("dev.py quality cloning", description=__doc__)
    add = parser.add_argument
    add("recordings", nargs="+", type=Path, help="two or more of each reader")
    add("--readers", nargs="+", help="those to clone; the others only compete for first place")
    add("--engine", default="kokoro")
    add("--whisper", choices=WHISPERS, default="base")
    add("--keep", type=Path, help="a folder for the clones' speech")
    add_binary(parser)
    return parser.parse_args()


def try_reader(
    http: httpx.Client,
    options: argparse.Namespace,
    judges: Judges,
    reader: str,
    samples: list[Path],
    speakers: dict[str, Samples],
) -> tuple[list[Clip], bool]:
    """The clips, and whether the fit was quick and the reader came first."""
    profile_id, started = cloned_profile(http, *samples), time.perf_counter()
    speak(http, profile_id, "Yes.", engine=options.engine)
    seconds = time.perf_counter() - started
    wavs = [speak(http, profile_id, text, engine=options.engine, seed=0) for text in TEXTS]
    for index, wav in enumerate(wavs if options.keep else ()):
        (options.keep / f"{reader}-{index}.wav").write_bytes(wav)
    spoken = zip(wavs, TEXTS, strict=True)
    clips = [judges.clip(http, wav, reader, text, 0, speakers[reader]) for wav, text in spoken]
    clone = np.mean([judges.speaker(read(wav)) for wav in wavs], axis=0)
    rival = max(float(clone @ speaker) for name, speaker in speakers.items() if name != reader)
    similarity, sample = fmean(clip.similarity for clip in clips), read(samples[0].read_bytes())
    print(
        f"{reader:>6}: similarity {similarity:.3f} (the sample's "
        f"{judges.speaker(sample) @ speakers[reader]:.3f}, the nearest rival {rival:.3f}), "
        f"MOS {fmean(clip.naturalness for clip in clips):.2f} ({judges.naturalness(sample):.2f}), "
        f"errors {fmean(clip.errors for clip in clips):.1%}, "
        f"first speech in {seconds:.0f} s",
        flush=True,
    )
    return clips, similarity > rival and seconds < MAX_FIT_SECONDS


def main() -> int:
    options, by_reader = parse_options(), defaultdict(list)
    for path in sorted(options.recordings, key=lambda path: read(path.read_bytes()).seconds):
        by_reader[path.name.partition("-")[0]].append(path)
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    judges = Judges(options.whisper)
    speakers = {name: judges.speaker(read(own[0].read_bytes())) for name, own in by_reader.items()}
    with tempfile.TemporaryDirectory() as folder, running(find_binary(options), Path(folder)) as s:
        results = [
            try_reader(s.client, options, judges, reader, by_reader[reader][1:], speakers)
            for reader in options.readers or by_reader
        ]
    clips = [clip for own, _ in results for clip in own]
    for title, value in summary(clips).items():
        print(f"{title:30}{value:9.4g}")
    is_met = (
        all(is_quick_and_first for _, is_quick_and_first in results)
        and fmean(clip.similarity for clip in clips) >= MIN_SIMILARITY
        and fmean(clip.errors for clip in clips) <= MAX_WORD_ERRORS
    )
    print("Every target is met" if is_met else "A target is missed")
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
