"""The makers' detector on Chatterbox's audio as the executable serves it, and on marked speech."""

import argparse
import os
import sys
import tempfile
from io import BytesIO
from pathlib import Path

import torch
from comparisons import Comparisons
from makers_chatterbox import Detector

from gate import client
from gate.options import add_binary, find_binary
from gate.server import Server, running
from stand_ins.chatterbox import ENGINES, write_recording
from stand_ins.models import fill
from voicebox.audio.decode import decode
from voicebox.audio.encode import Encoder
from voicebox.audio.formats import FORMATS
from voicebox.audio.loudness import normalize
from voicebox.engines.chatterbox.sizes import RATE
from voicebox.engines.chatterbox.watermark import Watermark
from voicebox.nn.formats import FLOAT32
from voicebox.utterance import Samples

TEXT = "The ferry to the northern islands leaves at dawn. Bring a coat, since the wind is cold."
FORMS = ("wav", "flac", "mp3", "aac", "opus")
SPEEDS = (0.25, 1.5, 4)
FOUND_ABOVE = 0.5
PATIENCE_SECONDS = 600


def samples_of(content: bytes) -> Samples:
    return decode(BytesIO(content), RATE, max_seconds=300).samples


def check_served(tally: Comparisons, detect: Detector, server: Server, scratch: Path) -> None:
    http = server.client
    voice = client.checked(http.post("/profiles", json={"name": "Buzz"})).json()["id"]
    write_recording(scratch / "sample.wav", seconds=6)
    upload = {"file": (scratch / "sample.wav").read_bytes()}
    client.checked(
        http.post(f"/profiles/{voice}/samples", files=upload, data={"reference_text": TEXT})
    )
    for model in ENGINES:
        tally.subject = model.name
        for form, speed in [*((form, 1) for form in FORMS), *(("wav", speed) for speed in SPEEDS)]:
            body = {"model": model.name, "voice": voice, "input": TEXT, "seed": 1}
            body |= {"response_format": form, "speed": speed}
            response = http.post("/v1/audio/speech", json=body, timeout=PATIENCE_SECONDS)
            found = detect(samples_of(client.checked(response).content))
            tally.note(f"{form} at speed {speed}", found > FOUND_ABOVE, f"{found:.2f}")


@torch.inference_mode()
def check_speech(tally: Comparisons, detect: Detector, files: list[Path]) -> None:
    """Stand-ins make only noise, so real voices are marked, levelled and encoded here."""
    speeches, mark = [decode(BytesIO(f.read_bytes()), RATE, 300) for f in files], Watermark(FLOAT32)
    tally.subject, marked = f"{len(files)} recordings", [normalize(mark(s)) for s in speeches]
    highest = max(detect(speech.samples) for speech in speeches)
    tally.note("unmarked", highest < FOUND_ABOVE, f"at most {highest:.2f}")
    for form in FORMS:
        found = []
        for audio in marked:
            encoder = Encoder(FORMATS[form], buffer := BytesIO(), RATE)
            encoder.write(audio)
            encoder.close()
            found.append(detect(samples_of(buffer.getvalue())))
        tally.note(form, min(found) > FOUND_ABOVE, f"at least {min(found):.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", nargs="*", type=Path, help="recordings of people")
    add_binary(parser)
    options, tally, detect = parser.parse_args(), Comparisons(), Detector()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        fill(scratch / "models")
        variables = os.environ | {"VOICEBOX_MODELS_DIR": str(scratch / "models")}
        with running(find_binary(options), scratch, variables) as server:
            check_served(tally, detect, server, scratch)
    if options.speech:
        check_speech(tally, detect, options.speech)
    return tally.conclude("The watermark")


if __name__ == "__main__":
    sys.exit(main())
