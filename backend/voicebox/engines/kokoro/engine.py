import json
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.audio.edit import trim_take
from voicebox.engines.base import Context
from voicebox.engines.kokoro.checkpoint import load_weights
from voicebox.engines.kokoro.cloning.gradients import differentiable
from voicebox.engines.kokoro.cloning.likeness import Likeness, perform_as
from voicebox.engines.kokoro.cloning.voices import ClonedVoices
from voicebox.engines.kokoro.network import Kokoro
from voicebox.engines.kokoro.phonemes.readers import ACCENTS, Reader, Readers
from voicebox.engines.kokoro.phonemes.words import Word, line_of
from voicebox.engines.kokoro.styled import STYLE_SIZE, LeakyBlock, SnakeConv
from voicebox.engines.kokoro.vocoder import SAMPLE_RATE, SAMPLES_PER_PITCH_VALUE
from voicebox.engines.model_files import reading
from voicebox.nn.precision import Precision, choose_precision
from voicebox.text.passages import spoken_form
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
    likeness: Likeness | None = None


class Pass(NamedTuple):
    tokens: Tensor
    style: Tensor
    words: list[tuple[Word, range]]  # Each word of the text, with its tokens.


class KokoroEngine:
    def __init__(self, context: Context, precision: Precision | None = None) -> None:
        self._precision = precision or choose_precision()
        self.description = self._precision.name
        self._folder, self._cache = context.model_folder, context.cache_folder
        with reading(self._folder / "tokenizer.json") as path:
            self._vocabulary: dict[str, int] = json.loads(path.read_bytes())["model"]["vocab"]
        self._readers = Readers()
        self.network = Kokoro(self._weights()).tune(self._precision)
        for module in self.network.modules():
            if isinstance(module, LeakyBlock | SnakeConv):
                module.register_forward_pre_hook(lambda *_: context.check_cancelled())
        self._clones = ClonedVoices(self._folder.name, self._learner, self._styles, self._tokens)

    def fit(self, voice: Voice, seconds: float) -> float:
        return self._clones.work_on(voice, seconds)

    def prepare(self, voice: Voice) -> KokoroVoice:
        """A blend speaks with the accent of its first voice."""
        if voice.preset is None:
            likeness = self._clones.likeness(voice)
            reader = self._readers.of(ACCENTS[voice.language or "en"])
            return KokoroVoice(reader, likeness.styles, likeness)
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
        if voice.likeness:
            voice = replace(voice, reader=self._readers.of(ACCENTS[utterance.language]))
        for tokens, style, words in self.passes(utterance.text, voice):
            samples, durations = self._say(tokens, style, voice.likeness, speed, noise)
            starts = (F.pad(durations.cumsum(0), (1, 0)) * FRAME_SECONDS - EARLY_SECONDS).tolist()
            times = tuple(
                WordTime(word.start, word.end, starts[span.start], starts[span.stop])
                for word, span in words
            )
            take = Take(Audio(samples.numpy(), SAMPLE_RATE), times)
            yield trim_take(take, LEAD_SECONDS / speed, TAIL_SECONDS / speed)

    @torch.inference_mode()
    def _say(
        self,
        tokens: Tensor,
        style: Tensor,
        likeness: Likeness | None,
        speed: float,
        noise: torch.Generator,
    ) -> tuple[Tensor, Tensor]:
        """The samples, and how many frames each token lasts."""
        timbre, manner = style.chunk(2)
        if likeness is None:
            score, durations = self.network.compose(tokens, manner, speed)
            return self.network.perform(score, timbre, noise), durations
        score, durations = self.network.compose(tokens, manner, speed * float(likeness.pace))
        return perform_as(likeness, self.network, score, noise), durations

    def _tokens(self, transcript: str, language: str) -> list[Tensor]:
        nobody = KokoroVoice(self._readers.of(ACCENTS[language]), torch.empty(MAX_TOKENS, 0))
        return [each.tokens for each in self.passes(spoken_form(transcript, language), nobody)]

    def _learner(self) -> Generator[float, None, Kokoro]:
        return differentiable(self.network, self._weights(), self._precision)

    def _weights(self) -> dict[str, Tensor]:
        return load_weights(self._folder / "onnx/model.onnx", self._cache)

    def _styles(self, file: str) -> Tensor:
        with reading(self._folder / file) as path:
            return torch.from_numpy(np.fromfile(path, "<f4").reshape(MAX_TOKENS, 2 * STYLE_SIZE))


ENGINE = KokoroEngine
