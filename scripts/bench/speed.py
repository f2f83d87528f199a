"""Times Kokoro in the executable beside its peers, in one run. Exits 1 if a target is missed."""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from ceiling import report_ceiling
from length import check_scaling
from peers import REFERENCE, load_peers
from sides import SETTLE_SECONDS, VOICE, Timed, through_server
from streaming import compare_first_audio
from texts import add_texts

from gate import client
from gate.options import add_binary, find_binary
from gate.server import running
from voicebox.audio.edit import trim_silence
from voicebox.models.kokoro import KOKORO
from voicebox.nn.kernels.target import host_target

OURS = "ours"
# Against `kokoro-onnx`, and against the others.
VNNI_TARGETS, OTHER_TARGETS = (3.0, 2.0), (1.3, 1.0)


def compare_speed(
    name: str, inputs: Sequence[str], sides: dict[str, Timed], targets: tuple[float, float]
) -> bool:
    """Each text is spoken once by each side in turn. Silence at the ends is not counted."""
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for text in inputs:
        for side, speak in sides.items():
            time.sleep(SETTLE_SECONDS)
            audio, seconds = speak(text)
            totals[side] += trim_silence(audio, 0, 0).seconds, seconds
    our_speech, our_time = totals.pop(OURS)
    our_speed, met = our_speech / our_time, []
    print(f"{name} ({len(inputs)}): {our_speed:.2f}x real time")
    for side, (speech, seconds) in totals.items():
        ratio, target = our_speed * seconds / speech, targets[side != REFERENCE]
        print(
            f"  {side}: {speech / seconds:.2f}x; ratio {ratio:.2f} (target {target:g}); "
            f"by time for the same text {seconds / our_time:.2f}"
        )
        met.append(ratio >= target)
    report_ceiling(inputs, our_speed)
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_binary(parser)
    add_texts(parser)
    parser.add_argument(
        "--long", type=Path, help="a file; instead of the rest, time it once and ten times over"
    )
    options = parser.parse_args()
    binary = find_binary(options)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if options.long:
            text = options.long.read_text("utf-8-sig")
            return int(not check_scaling(binary, scratch, text))
        peers = load_peers(scratch)
        with running(binary, scratch) as server:
            profile_id = client.create_preset_profile(server.client, KOKORO.name, VOICE)
            sides: dict[str, Timed] = {
                OURS: partial(through_server, server.client, profile_id),
                **peers,
            }
            for speak in sides.values():
                speak("This first sentence loads the model and is not timed.")
            print(next(line for line in server.log_tail() if "Loaded" in line), host_target())
            targets = VNNI_TARGETS if "vnni" in host_target().features else OTHER_TARGETS
            met = [
                compare_speed("sentences", options.sentences, sides, targets),
                compare_speed("paragraphs", options.paragraphs, sides, targets),
                compare_first_audio(
                    server.client, profile_id, options.paragraphs, peers[REFERENCE]
                ),
            ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
