"""Kokoro-82M: phoneme tokens and a style in, samples out."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from voicebox.engines.kokoro.prosody import VOCABULARY_SIZE, WIDTH, Prosody, two_way_lstm
from voicebox.engines.kokoro.styled import LEAK, LeakyBlock, Style
from voicebox.engines.kokoro.vocoder import Vocoder
from voicebox.nn.conv import Conv
from voicebox.nn.precision import FLOAT32, Precision, tune


class Score(NamedTuple):
    """What to say and how: a row of `phonemes` for each frame, and two of each contour."""

    phonemes: Tensor
    pitch: Tensor
    energy: Tensor

    def frames(self, start: int, stop: int) -> "Score":
        halves = slice(2 * start, 2 * stop)
        return Score(self.phonemes[start:stop], self.pitch[halves], self.energy[halves])


class PhonemeEncoder(nn.Module):
    LAYERS, TAPS = 3, 5

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.empty(VOCABULARY_SIZE, WIDTH))
        self.convs = nn.ModuleList(Conv(WIDTH, WIDTH, self.TAPS) for _ in range(self.LAYERS))
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(self.LAYERS))
        self.lstm = two_way_lstm(WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embedding[tokens]
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = F.leaky_relu(norm(conv(x)), LEAK)
        encoded: Tensor = self.lstm(x)[0]
        return encoded


class FrameDecoder(nn.Module):
    HIDDEN, SUMMARY = 1024, 64

    def __init__(self) -> None:
        super().__init__()
        self.pitch_input = nn.Conv1d(1, 1, 3, stride=2, padding=1)
        self.energy_input = nn.Conv1d(1, 1, 3, stride=2, padding=1)
        self.summarise = Conv(WIDTH, self.SUMMARY)
        self.first = LeakyBlock(WIDTH + 2, self.HIDDEN)
        reminded = self.HIDDEN + self.SUMMARY + 2
        self.blocks = nn.ModuleList(LeakyBlock(reminded, self.HIDDEN) for _ in range(3))
        self.blocks.append(LeakyBlock(reminded, WIDTH, double_rate=True))

    def forward(self, phonemes: Tensor, pitch: Tensor, energy: Tensor, style: Style) -> Tensor:
        contours = torch.cat([self.pitch_input(pitch[None]), self.energy_input(energy[None])]).T
        reminder = torch.cat([self.summarise(phonemes), contours], dim=1)
        x: Tensor = self.first(torch.cat([phonemes, contours], dim=1), style)
        for block in self.blocks:
            x = block(torch.cat([x, reminder], dim=1), style)
        return x


class Kokoro(nn.Module):
    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        with torch.device("meta"):
            self.prosody = Prosody()
            self.encoder = PhonemeEncoder()
            self.decoder = FrameDecoder()
            self.vocoder = Vocoder()
        self.load_state_dict(weights, assign=True)
        self.requires_grad_(False).eval()

    def tune(self, precision: Precision) -> "Kokoro":
        # Rounding in the prosody would move whole phonemes, and the pitch's phase.
        tune(self.prosody, FLOAT32)
        for part in (self.encoder, self.decoder, self.vocoder.coarse, self.vocoder.fine):
            tune(part, precision)
        # That leaves the head, whose rounding would add four times the error of all the rest.
        tune(self, FLOAT32)
        # Copying the little that is left lets go of the mapped checkpoint, all 325 MB of it.
        for parameter in self.parameters():
            parameter.data = parameter.clone()
        return self

    @torch.inference_mode()
    def forward(self, tokens: Tensor, style: Tensor, noise: torch.Generator | None) -> Tensor:
        """`noise` draws the source's breath noise, which the published ONNX graph leaves out."""
        timbre, manner = style.chunk(2)
        return self.perform(self.compose(tokens, manner, speed=1)[0], timbre, noise)

    def compose(self, tokens: Tensor, manner: Tensor, speed: float) -> tuple[Score, Tensor]:
        """With how many frames each token lasts."""
        durations, pitch, energy = self.prosody(tokens, manner, speed)
        phonemes = self.encoder(tokens).repeat_interleave(durations, dim=0)
        return Score(phonemes, pitch, energy), durations

    def perform(self, score: Score, timbre: Style, noise: torch.Generator | None) -> Tensor:
        samples: Tensor = self.vocoder(self.decoder(*score, timbre), score.pitch, timbre, noise)
        return samples
