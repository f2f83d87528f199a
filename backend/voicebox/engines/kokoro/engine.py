import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.audio.edit import trim_take
from voicebox.engines.base import Context
from voicebox.engines.kokoro.checkpoint import load_weights
from voicebox.engines.kokoro.network import Kokoro
from voicebox.engines.kokoro.phonemes.readers import Reader, Readers
from voicebox.engines.kokoro.phonemes.words import Word, line_of
from voicebox.engines.kokoro.styled import STYLE_SIZE, LeakyBlock, SnakeConv
from voicebox.engines.kokoro.vocoder import SAMPLE_RATE, SAMPLES_PER_PITCH_VALUE
from voicebox.engines.model_files import reading
from voicebox.nn.precision import Precision, choose_precision
from voicebox.text.sentences import cut
from voicebox.utterance import Audio, Take, Utterance, Voice, WordTime

MAX_TOKENS = 510
EDGE_TOKEN = 0
# The model pads each pass with most of a second of silence. This much is a sentence's pause.
LEAD_SECONDS, TAIL_SECONDS = 0.08, 0.3
FRAME_SECONDS = 2 * SAMPLES_PER_PITCH_VALUE / SAMPLE_RATE
# A sound is heard this long before its token's frames begin.
EARLY_SECONDS = 0.05


@dataclass(frozen=True)
class KokoroVoice:
    reader: Reader
    styles: Tensor  # One row for each number of tokens.


class Pass(NamedTuple):
    tokens: Tensor
    style: Tensor
    words: list[tuple[Word, range]]  # Each word of the text, with its tokens.


class KokoroEngine:
    def __init__(self, context: Context, precision: Precision | None = None) -> None:
        precision = precision or choose_precision()
        self.description = precision.name
        self._folder = context.model_folder
        with reading(self._folder / "tokenizer.json") as path:
            self._vocabulary: dict[str, int] = json.loads(path.read_bytes())["model"]["vocab"]
        self._readers = Readers()
        weights = load_weights(self._folder / "onnx/model.onnx", context.cache_folder)
        self.network = Kokoro(weights).tune(precision)
        for module in self.network.modules():
            if isinstance(module, LeakyBlock | SnakeConv):
                module.register_forward_pre_hook(lambda *_: context.check_cancelled())

    def prepare(self, voice: Voice) -> KokoroVoice:
        """A blend speaks with the accent of its first voice."""
        assert voice.preset is not None
        weighted = zip(voice.blend or (1,), voice.files, strict=True)
        styles = torch.stack([weight * self._styles(file) for weight, file in weighted]).sum(dim=0)
        return KokoroVoice(self._readers.of(voice.preset[0]), styles)

    def passes(self, text: str, voice: KokoroVoice) -> Iterator[Pass]:
        """Unwritten numbers can swell a short text past one pass."""
        line = line_of(text, voice.reader.read(text), frozenset(self._vocabulary))
        start = 0
        for piece in cut(line.symbols, MAX_TOKENS):
            start = line.symbols.index(piece, start)
            end = start + len(piece)
            words = [
                (written, range(max(said.start, start) - start + 1, min(said.end, end) - start + 1))
                for written, said in line.words
                if start < said.end and said.start < end
            ]
            if words:
                tokens = [EDGE_TOKEN, *(self._vocabulary[symbol] for symbol in piece), EDGE_TOKEN]
                yield Pass(torch.tensor(tokens), voice.styles[len(piece) - 1], words)
            start = end

    def speak(self, utterance: Utterance, voice: KokoroVoice) -> Iterator[Take]:
        noise, speed = torch.Generator().manual_seed(utterance.seed), utterance.speed
        for tokens, style, words in self.passes(utterance.text, voice):
            samples, durations = self.network.timed(tokens, style, noise, speed)
            starts = (F.pad(durations.cumsum(0), (1, 0)) * FRAME_SECONDS - EARLY_SECONDS).tolist()
            times = tuple(
                WordTime(word.start, word.end, starts[span.start], starts[span.stop])
                for word, span in words
            )
            take = Take(Audio(samples.numpy(), SAMPLE_RATE), times)
            yield trim_take(take, LEAD_SECONDS / speed, TAIL_SECONDS / speed)

    def _styles(self, file: str) -> Tensor:
        with reading(self._folder / file) as path:
            return torch.from_numpy(np.fromfile(path, "<f4").reshape(MAX_TOKENS, 2 * STYLE_SIZE))


ENGINE = KokoroEngine
