"""Our wav2vec2 beside transformers on real weights, and the words at which LuxTTS cuts samples."""

import argparse
import sys
from copy import deepcopy
from difflib import SequenceMatcher
from io import BytesIO
from pathlib import Path

import regex
import torch
from comparisons import Comparisons
from makers import prepare_imports

from voicebox.audio.decode import decode
from voicebox.engines.checkpoint import Checkpoint
from voicebox.engines.luxtts.config import MEL_RATE
from voicebox.engines.luxtts.engine import MAX_RECORDINGS, SECONDS_FOR_ALL, SECONDS_FOR_EACH
from voicebox.engines.luxtts.excerpt import excerpt
from voicebox.engines.luxtts.recogniser import Recogniser, letter_scores
from voicebox.models.luxtts import LUXTTS
from voicebox.nn import wav2vec2
from voicebox.nn.device import open_device
from voicebox.nn.formats import Format, choose_format
from voicebox.nn.linear import Linear
from voicebox.nn.resample import sinc_resample
from voicebox.nn.weights import Weights

COMPARED_RECORDINGS = 3
FLOAT64 = Format("float64", Linear, 8, torch.float64)
ALLOWANCES = sorted(
    {min(SECONDS_FOR_EACH, SECONDS_FOR_ALL / n) for n in range(1, MAX_RECORDINGS + 1)}
)
# A recogniser mishears some words, and more at the very end of a clip.
LEAST_AGREEMENT = 0.9


def words_of(recording: Path) -> list[str]:
    return recording.with_suffix(".txt").read_text("utf-8-sig").split()


def plain(word: str) -> str:
    return regex.sub(r"\P{L}", "", word.lower())


@torch.inference_mode()
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", nargs="+", type=Path, help="English, each with a .txt beside it")
    files, tally = parser.parse_args().speech, Comparisons()
    prepare_imports()
    import transformers
    from huggingface_hub import snapshot_download

    (origin,) = LUXTTS.model(None).origins
    folder = Path(
        snapshot_download(
            origin.repo, revision=origin.revision, allow_patterns=["*.json", "*.safetensors"]
        )
    )
    ours = Recogniser(folder, choose_format(open_device("cpu")).exact, lambda: None)
    theirs = transformers.Wav2Vec2ForCTC.from_pretrained(folder)
    theirs_exactly = deepcopy(theirs).double()
    extractor = transformers.Wav2Vec2FeatureExtractor()
    whisper = transformers.pipeline("automatic-speech-recognition", "openai/whisper-base")
    clips = {f: torch.tensor(decode(BytesIO(f.read_bytes()), MEL_RATE, 30).samples) for f in files}

    for file in files[:COMPARED_RECORDINGS]:
        tally.subject, narrow = file.name, sinc_resample(clips[file], MEL_RATE, wav2vec2.RATE)
        inputs = extractor(narrow.numpy(), sampling_rate=wav2vec2.RATE, return_tensors="pt")
        letters = theirs(inputs.input_values).logits[0].argmax(dim=1)
        tally.equal("letters in float32", ours.scores(clips[file]).argmax(dim=1), letters)
        # In float32 this model's logits move by 1e-4 of their peak with the order of its sums.
        with Checkpoint(folder / "model.safetensors") as checkpoint:
            weights, exact = Weights(checkpoint, FLOAT64), narrow.double()
            scores = letter_scores(weights, ours.config, len(ours.letters), exact, lambda: None)
        standard = (exact - exact.mean()) / (exact.var(correction=0) + 1e-7).sqrt()
        tally.close("logits in float64", scores, theirs_exactly(standard[None]).logits[0])

    frames = {f: ours.word_frames(clips[f], words_of(f)) for f in files}
    for seconds in ALLOWANCES:
        agreed = []
        for file in (file for file in files if len(clips[file]) > seconds * MEL_RATE):
            words = words_of(file)
            samples, kept = excerpt(clips[file], words, frames[file], seconds)
            narrow = sinc_resample(samples, MEL_RATE, wav2vec2.RATE)
            heard = whisper(narrow.numpy(), generate_kwargs={"language": "en"})["text"].split()
            agreed.append(ends_alike(heard, words, len(kept)))
            if plain(heard[-1]) != plain(kept[-1]):
                print(f"  {file.name}: kept", *kept[-3:], "| Whisper heard", *heard[-3:])
        tally.subject = f"cut to {seconds} s"
        is_right = sum(agreed) >= LEAST_AGREEMENT * len(agreed) > 0
        tally.note(
            "Whisper's words end where the kept ones do",
            is_right,
            f"{sum(agreed)} of {len(agreed)}",
        )
    return tally.conclude("wav2vec2 on real weights")


def ends_alike(heard: list[str], words: list[str], count: int) -> bool:
    """What was heard is spelled more like the first `count` words than like any other number."""
    letters = "".join(map(plain, heard))

    def likeness(number: int) -> float:
        return SequenceMatcher(None, letters, "".join(map(plain, words[:number])), False).ratio()

    return likeness(count) == max(map(likeness, range(1, len(words) + 1)))


if __name__ == "__main__":
    sys.exit(main())
