"""Times the executable beside its peers, in one run. Exits 1 if a target is missed."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import texts
from length import check_scaling
from sides import SETTLE_SECONDS, VOICE, Timed, load_peer, through_server
from streaming import compare_first_audio

from gate import client
from gate.options import find_binary
from gate.server import running
from voicebox.audio.edit import trim_silence
from voicebox.models.catalogue import KOKORO

# float32 is what a processor without VNNI runs.
SPEED_TARGET, FLOAT32_SPEED_TARGET = 2.0, 1.0
LAUNCHES = 5


def compare_launch(binary: Path, scratch: Path) -> bool:
    ours, torch = [], []
    for _ in range(1 + LAUNCHES):
        started = time.perf_counter()
        with running(binary, scratch):
            ours.append(time.perf_counter() - started)
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import torch"], check=True)
        torch.append(time.perf_counter() - started)
    # The first round may unpack the application and fills the file cache for both.
    health, baseline = statistics.median(ours[1:]), statistics.median(torch[1:])
    print(
        f"launch to /health: {health:.2f} s; import torch: {baseline:.2f} s; "
        f"ratio {health / baseline:.2f} (target under 1)"
    )
    return health < baseline


def compare_speed(
    name: str, inputs: Sequence[str], ours: Timed, peer: Timed, target: float
) -> bool:
    """Each text is spoken once by each side in turn. Silence at the ends is not counted."""
    spoken, elapsed = np.zeros(2), np.zeros(2)
    for text in inputs:
        for side, speak in enumerate((ours, peer)):
            time.sleep(SETTLE_SECONDS)
            audio, seconds = speak(text)
            spoken[side] += trim_silence(audio, 0, 0).seconds
            elapsed[side] += seconds
    our_speed, peer_speed = spoken / elapsed
    print(
        f"{name} ({len(inputs)}): {our_speed:.2f}x real time; kokoro-onnx: {peer_speed:.2f}x; "
        f"ratio {our_speed / peer_speed:.2f} (target {target:g}); "
        f"by time for the same text {elapsed[1] / elapsed[0]:.2f}"
    )
    return bool(our_speed / peer_speed >= target)


def read_texts(separator: str, count: int, path: str) -> list[str]:
    parts = (" ".join(part.split()) for part in Path(path).read_text("utf-8-sig").split(separator))
    return [part for part in parts if part][:count]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, help="default: the one in dist/, built if absent")
    add("--sentences", type=partial(read_texts, "\n", 20), help="a file; its first 20 lines")
    add("--paragraphs", type=partial(read_texts, "\n\n", 6), help="a file; its first 6 paragraphs")
    add("--long", type=Path, help="a file; instead of the rest, time it once and ten times over")
    parser.set_defaults(skip_build=False, sentences=texts.SENTENCES, paragraphs=texts.PARAGRAPHS)
    options = parser.parse_args()
    binary = find_binary(options)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if options.long:
            return 0 if check_scaling(binary, scratch, options.long.read_text("utf-8-sig")) else 1
        met = [compare_launch(binary, scratch)]
        peer = load_peer(scratch)
        with running(binary, scratch) as server:
            profile_id = client.create_preset_profile(server.client, KOKORO.name, VOICE)
            ours = partial(through_server, server.client, profile_id)
            for speak in (ours, peer):
                speak("This first sentence loads the model and is not timed.")
            print(loaded := next(line for line in server.log_tail() if "Loaded" in line))
            target = FLOAT32_SPEED_TARGET if "float32" in loaded else SPEED_TARGET
            met.append(compare_speed("sentences", options.sentences, ours, peer, target))
            met.append(compare_speed("paragraphs", options.paragraphs, ours, peer, target))
            met.append(compare_first_audio(server.client, profile_id, options.paragraphs, peer))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
