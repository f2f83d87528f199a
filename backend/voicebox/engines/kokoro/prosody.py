"""From phoneme tokens to their lengths, and the pitch and energy over time."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from voicebox.engines.kokoro.styled import STYLE_SIZE, LeakyBlock, Modulation
from voicebox.nn.conv import Conv

VOCABULARY_SIZE = 178
CONTEXT_TOKENS = 512
WIDTH = 512
MAX_FRAMES_PER_TOKEN = 50


def two_way_lstm(inputs: int) -> nn.LSTM:
    return nn.LSTM(inputs, WIDTH // 2, bidirectional=True)


class Albert(nn.Module):
    """One transformer layer, applied twelve times."""

    EMBEDDING, HIDDEN, INNER, HEADS, REPEATS = 128, 768, 2048, 12, 12
    EPSILON = 1e-12

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Parameter(torch.empty(VOCABULARY_SIZE, self.EMBEDDING))
        self.positions = nn.Parameter(torch.empty(CONTEXT_TOKENS, self.EMBEDDING))
        self.segments = nn.Parameter(torch.empty(2, self.EMBEDDING))
        self.embedding_norm = nn.LayerNorm(self.EMBEDDING, self.EPSILON)
        self.widen = Conv(self.EMBEDDING, self.HIDDEN)
        self.query, self.key, self.value, self.merge = (
            Conv(self.HIDDEN, self.HIDDEN) for _ in range(4)
        )
        self.attention_norm = nn.LayerNorm(self.HIDDEN, self.EPSILON)
        self.expand = Conv(self.HIDDEN, self.INNER)
        self.contract = Conv(self.INNER, self.HIDDEN)
        self.output_norm = nn.LayerNorm(self.HIDDEN, self.EPSILON)
        self.narrow = Conv(self.HIDDEN, WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        embedded = self.words[tokens] + self.positions[: len(tokens)] + self.segments[0]
        x = self.widen(self.embedding_norm(embedded))
        for _ in range(self.REPEATS):
            query, key, value = (
                project(x).view(1, len(x), self.HEADS, -1).transpose(1, 2)
                for project in (self.query, self.key, self.value)
            )
            attended = F.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1)
            x = self.attention_norm(self.merge(attended.flatten(1), residual=x))
            inner = F.gelu(self.expand(x), approximate="tanh")
            x = self.output_norm(self.contract(inner, residual=x))
        out: Tensor = self.narrow(x)
        return out


class Contour(nn.Module):
    """One value for each half frame."""

    def __init__(self) -> None:
        super().__init__()
        half = WIDTH // 2
        self.blocks = nn.ModuleList(
            [
                LeakyBlock(WIDTH, WIDTH),
                LeakyBlock(WIDTH, half, double_rate=True),
                LeakyBlock(half, half),
            ]
        )
        self.head = Conv(half, 1)

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        for block in self.blocks:
            x = block(x, style)
        values: Tensor = self.head(x)
        return values[:, 0]


class Prosody(nn.Module):
    LAYERS = 3

    def __init__(self) -> None:
        super().__init__()
        styled_width = WIDTH + STYLE_SIZE
        self.albert = Albert()
        self.lstms = nn.ModuleList(two_way_lstm(styled_width) for _ in range(self.LAYERS))
        self.norms = nn.ModuleList(Modulation(WIDTH) for _ in range(self.LAYERS))
        self.duration_lstm = two_way_lstm(styled_width)
        self.duration_head = Conv(WIDTH, MAX_FRAMES_PER_TOKEN)
        self.frame_lstm = two_way_lstm(styled_width)
        self.pitch = Contour()
        self.energy = Contour()

    def forward(self, tokens: Tensor, style: Tensor, speed: float) -> tuple[Tensor, Tensor, Tensor]:
        """Frames per token, then pitch in hertz and energy, both at two values a frame."""
        styles = style.expand(len(tokens), -1)
        x = torch.cat([self.albert(tokens), styles], dim=1)
        for lstm, norm in zip(self.lstms, self.norms, strict=True):
            assert isinstance(norm, Modulation)
            normalised = F.layer_norm(lstm(x)[0], (WIDTH,), *norm.gain_and_offset(style))
            x = torch.cat([normalised, styles], dim=1)
        still_sounding = self.duration_head(self.duration_lstm(x)[0]).sigmoid()
        natural = still_sounding.sum(dim=1).round().clamp(min=1)
        # Rounding each token alone would leave most at their two frames, whatever the speed.
        ends = (natural.cumsum(0) / speed).round().long()
        durations = ends.diff(prepend=ends.new_zeros(1)).clamp(min=1)
        frames = self.frame_lstm(x.repeat_interleave(durations, dim=0))[0]
        return durations, self.pitch(frames, style), self.energy(frames, style)
