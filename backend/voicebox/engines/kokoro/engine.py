import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from voicebox.audio.edit import trim_silence
from voicebox.engines.base import Context
from voicebox.engines.kokoro.checkpoint import load_weights
from voicebox.engines.kokoro.network import Kokoro
from voicebox.engines.kokoro.phonemes import phonemize
from voicebox.engines.kokoro.styled import STYLE_SIZE, LeakyBlock, SnakeConv
from voicebox.engines.kokoro.vocoder import SAMPLE_RATE
from voicebox.errors import EngineFailed
from voicebox.nn.precision import Precision, choose_precision
from voicebox.text.espeak import Espeak
from voicebox.text.split import cut, is_speakable
from voicebox.utterance import Audio, Utterance, Voice

MAX_TOKENS = 510
EDGE_TOKEN = 0
# The model pads each pass with most of a second of silence. This much is a sentence's pause.
LEAD_SECONDS, TAIL_SECONDS = 0.08, 0.3


@dataclass(frozen=True)
class KokoroVoice:
    accent: str
    styles: Tensor  # One row for each number of tokens.


class KokoroEngine:
    def __init__(self, context: Context, precision: Precision | None = None) -> None:
        precision = precision or choose_precision()
        self.description = precision.name
        self._folder = context.model_folder
        tokenizer = json.loads((self._folder / "tokenizer.json").read_bytes())
        self._vocabulary: dict[str, int] = tokenizer["model"]["vocab"]
        self._espeak = Espeak()
        weights = load_weights(self._folder / "onnx/model.onnx", context.cache_folder)
        self.network = Kokoro(weights).tune(precision)
        for module in self.network.modules():
            if isinstance(module, LeakyBlock | SnakeConv):
                module.register_forward_pre_hook(lambda *_: context.check_cancelled())

    def prepare(self, voice: Voice) -> KokoroVoice:
        assert voice.preset is not None
        path = self._folder / voice.files[0]
        styles = torch.from_numpy(np.fromfile(path, dtype="<f4"))
        if len(styles) != MAX_TOKENS * 2 * STYLE_SIZE:
            raise EngineFailed(f"{path} is not a whole Kokoro voice; delete it to fetch it again")
        return KokoroVoice(voice.preset[0], styles.view(MAX_TOKENS, -1))

    def passes(self, text: str, voice: KokoroVoice) -> Iterator[tuple[Tensor, Tensor]]:
        """The network's tokens and style. Numbers can swell a short text past one pass."""
        phonemes = phonemize(self._espeak, text, voice.accent)
        known = "".join(symbol for symbol in phonemes if symbol in self._vocabulary)
        for piece in cut(known, MAX_TOKENS):
            if is_speakable(piece):
                tokens = [EDGE_TOKEN, *(self._vocabulary[symbol] for symbol in piece), EDGE_TOKEN]
                yield torch.tensor(tokens), voice.styles[len(piece) - 1]

    def speak(self, utterance: Utterance, voice: KokoroVoice) -> Iterator[Audio]:
        noise = torch.Generator().manual_seed(utterance.seed)
        for tokens, style in self.passes(utterance.text, voice):
            audio = Audio(self.network(tokens, style, noise).numpy(), SAMPLE_RATE)
            yield trim_silence(audio, LEAD_SECONDS, TAIL_SECONDS)


ENGINE = KokoroEngine
