"""LuxTTS's parts on seeded inputs, for comparing with what its makers' code gave."""

from pathlib import Path

import torch

from stand_ins.inputs import recording, stored
from voicebox.engines.luxtts.config import MEL_RATE
from voicebox.engines.prompt_cache import samples_of
from voicebox.nn.sampling import Randomness
from voicebox.utterance import Utterance, Voice

RECORDED = Path(__file__).parent / "engines/luxtts_takes.json"
TEXT, SEED = "Hello there. How are you? Fine!", 1
TEXTS = (TEXT, "Well, yes; it works: see.")
KEPT_NUMBERS = 40


class Inputs:
    def __init__(self, folder, seconds=3):
        path = folder / "sample.wav"
        self.voice = Voice(recordings=(stored(path, recording(seconds) / 4),))
        self.samples = samples_of(path.read_bytes(), MEL_RATE)
        # No stack's rate divides these lengths.
        self.rows = Randomness(0).normal(53, 300)
        self.mels = Randomness(1).normal(21, 100)
        self.time = 0.3


@torch.inference_mode()
def probe(engine, inputs):
    voice = engine.prepare(inputs.voice)
    (take,) = engine.speak(Utterance(TEXT, inputs.voice, seed=SEED), voice)
    return {
        **{f"tokens of {text}": torch.tensor(engine.phonemes(text)) for text in TEXTS},
        "mels": voice.mels,
        "text encoder": engine.flow.read([*voice.tokens, engine.phonemes.pad]),
        "flow decoder": engine.flow.velocity(inputs.rows, inputs.time),
        "vocoder": engine.vocoder(inputs.mels),
        "take": torch.from_numpy(take.audio.samples),
    }


def thinned(outputs):
    """Evenly spread numbers of each, which another length would shift. Tokens stay whole."""

    def few(tensor):
        places = torch.linspace(0, tensor.numel() - 1, KEPT_NUMBERS).long()
        return [round(number, 6) for number in tensor.flatten()[places].tolist()]

    return {part: few(t) if t.is_floating_point() else t.tolist() for part, t in outputs.items()}
