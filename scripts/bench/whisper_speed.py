"""Times `POST /transcribe` beside transformers in float32, and counts each side's word errors."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
import numpy as np
from makers import prepare_imports
from rounds import SETTLE_SECONDS

from gate import client
from gate.options import add_binary, find_binary
from gate.server import running
from gate.words import word_errors, words
from voicebox.audio.decode import decode
from voicebox.hearing import HEARING_RATE, MAX_HEARD_SECONDS
from voicebox.models.whisper import WHISPERS
from voicebox.text.passages import spoken_form
from voicebox.utterance import Audio
from wav_file import encode_wav

TARGET = 2

Clip = tuple[Audio, str]


def read_clip(path: Path) -> Clip:
    with path.open("rb") as file:
        audio = decode(file, HEARING_RATE, MAX_HEARD_SECONDS)
    return audio, path.with_suffix(".txt").read_text("utf-8-sig")


def through_server(http: httpx.Client, size: str, audio: Audio) -> str:
    return client.transcribe(http, encode_wav(audio), "en", size)


def compare(title: str, clips: list[Clip], sides: list[Callable[[Audio], str]]) -> bool:
    elapsed, errors = np.zeros(2), np.zeros(2, int)
    for audio, text in clips:
        for index, side in enumerate(sides):
            time.sleep(SETTLE_SECONDS)
            started, heard = time.perf_counter(), side(audio)
            elapsed[index] += time.perf_counter() - started
            # The texts spell out their numbers and abbreviations.
            errors[index] += word_errors(text, spoken_form(heard, "en"))
    seconds = sum(audio.seconds for audio, _ in clips)
    print(
        f"{title} ({seconds:.0f} s, {sum(len(words(text)) for _, text in clips)} words): "
        f"{seconds / elapsed[0]:.1f}x real time with {errors[0]} errors; "
        f"transformers: {seconds / elapsed[1]:.1f}x with {errors[1]}; "
        f"ratio {elapsed[1] / elapsed[0]:.2f} (target {TARGET})",
        flush=True,
    )
    return bool(elapsed[1] >= TARGET * elapsed[0] and errors[0] <= errors[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="+", type=Path, help="English, each with its .txt")
    parser.add_argument("--size", choices=WHISPERS, default="base")
    add_binary(parser)
    options = parser.parse_args()
    prepare_imports()
    from makers_whisper import Listener

    clips = [read_clip(path) for path in options.recordings]
    joined = Audio(np.concatenate([audio.samples for audio, _ in clips]), HEARING_RATE)
    peer = partial(Listener(str(WHISPERS[options.size].repo)).transcribe, language="en")
    with tempfile.TemporaryDirectory() as folder, running(find_binary(options), Path(folder)) as s:
        sides: list[Callable[[Audio], str]] = [
            partial(through_server, s.client, options.size),
            peer,
        ]
        for side in sides:
            side(clips[0][0])
        met = [
            compare("One at a time", clips, sides),
            compare("Joined", [(joined, " ".join(text for _, text in clips))], sides),
        ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
