"""From decoded frames and pitch to samples: a harmonic source shaped by an iSTFT network."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from voicebox.engines.kokoro.styled import SnakeBlock, Style
from voicebox.nn.conv import Conv, Leaky, Upsample
from voicebox.nn.istft import inverse_stft

SAMPLE_RATE = 24_000
COARSE_STRIDE, FINE_STRIDE = 10, 6
STFT_LENGTH, STFT_HOP = 20, 5
SPECTRUM_SIZE = STFT_LENGTH + 2  # A magnitude and a phase for each bin.
SAMPLES_PER_PITCH_VALUE = COARSE_STRIDE * FINE_STRIDE * STFT_HOP


class HarmonicSource(nn.Module):
    HARMONICS = 9
    AMPLITUDE = 0.1
    VOICED_ABOVE_HZ = 10
    VOICED_NOISE, UNVOICED_NOISE = 0.003, AMPLITUDE / 3

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(1, self.HARMONICS, 1))
        self.bias = nn.Parameter(torch.empty(1))

    def forward(self, pitch: Tensor, noise: torch.Generator | None) -> Tensor:
        """The excitation's (frames, SPECTRUM_SIZE) spectrum."""
        mix = self.weight.flatten()
        # Float32 would lose the fraction of a count that reaches thousands of cycles.
        cycles = pitch.double().cumsum(0) * SAMPLES_PER_PITCH_VALUE / SAMPLE_RATE
        cycles = F.interpolate(
            cycles[None, None], scale_factor=SAMPLES_PER_PITCH_VALUE, mode="linear"
        )[0]
        angles = cycles.frac().float() * (2 * math.pi * torch.arange(1, len(mix) + 1))[:, None]
        voiced = (pitch > self.VOICED_ABOVE_HZ).repeat_interleave(SAMPLES_PER_PITCH_VALUE)
        wave = (self.AMPLITUDE * mix) @ angles.sin_() * voiced
        if noise is not None:
            # Independent noise on each harmonic mixes down to one draw of this size.
            level = torch.where(voiced, self.VOICED_NOISE, self.UNVOICED_NOISE) * mix.norm()
            wave += level * torch.randn(len(wave), generator=noise)
        window = torch.hann_window(STFT_LENGTH)
        spectrum = torch.stft(
            (wave + self.bias).tanh(), STFT_LENGTH, STFT_HOP, window=window, return_complex=True
        ).T
        real, imaginary = spectrum.real.contiguous(), spectrum.imag.contiguous()
        return torch.cat([real.hypot(imaginary), imaginary.atan2(real)], dim=1)


class Stage(nn.Module):
    """Adds the source to an upsampled signal, then averages three blocks of different reach."""

    TAPS = (3, 7, 11)

    def __init__(self, channels: int, stride: int, source_size: int, source_taps: int) -> None:
        super().__init__()
        self.upsample = Upsample(2 * channels, channels, stride)
        self.source_input = Conv(source_size, channels)
        self.source_block = SnakeBlock(channels, source_taps)
        self.blocks = nn.ModuleList(SnakeBlock(channels, taps) for taps in self.TAPS)

    def forward(self, x: Tensor, source: Tensor, style: Style) -> Tensor:
        excitation = self.source_block(self.source_input(source), style)
        x = self.upsample(x, Leaky(0.1))
        # A centred STFT has one frame more than the signal; reflection supplies it.
        extra = len(excitation) - len(x)
        excitation[:extra] += x[1 : 1 + extra]
        excitation[extra:] += x
        del x
        first, *others = self.blocks
        total: Tensor = first(excitation, style)
        for block in others:
            total += block(excitation, style)
        return total.div_(len(self.blocks))


class Vocoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.source = HarmonicSource()
        self.coarse = Stage(256, COARSE_STRIDE, 2 * FINE_STRIDE * SPECTRUM_SIZE, source_taps=7)
        self.fine = Stage(128, FINE_STRIDE, SPECTRUM_SIZE, source_taps=11)
        self.head = Conv(128, SPECTRUM_SIZE, 7)

    def forward(
        self, x: Tensor, pitch: Tensor, style: Style, noise: torch.Generator | None
    ) -> Tensor:
        source = self.source(pitch, noise)
        padded = F.pad(source, (0, 0, FINE_STRIDE // 2, FINE_STRIDE // 2))
        source_windows = padded.unfold(0, 2 * FINE_STRIDE, FINE_STRIDE).flatten(1)
        x = self.coarse(x, source_windows, style)
        x = self.fine(x, source, style)
        log_magnitude, angle = self.head(x, Leaky()).chunk(2, dim=1)
        return inverse_stft(log_magnitude.contiguous().exp(), angle.contiguous().sin(), STFT_HOP)
