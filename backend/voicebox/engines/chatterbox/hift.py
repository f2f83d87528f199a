"""From mels to samples: HiFT predicts a pitch, and shapes its harmonics into a short spectrum."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.chatterbox.sizes import MEL_BANDS, RATE, S3GenSizes
from voicebox.nn.block import Block
from voicebox.nn.conv import Leaky
from voicebox.nn.istft import inverse_stft
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness
from voicebox.nn.vocoder_parts import SnakeConv, StridedConv, normed_conv, normed_upsample
from voicebox.nn.weights import Weights

STRIDES, UPSAMPLE_TAPS, SOURCE_TAPS = (8, 5, 3), (16, 11, 7), (7, 7, 11)
BLOCK_TAPS, DILATIONS = (3, 7, 11), (1, 3, 5)
STFT_LENGTH, STFT_HOP = 16, 4
SPECTRUM_SIZE = STFT_LENGTH + 2
SAMPLES_PER_FRAME = math.prod(STRIDES) * STFT_HOP
PITCH_LAYERS = 5
HARMONICS, AMPLITUDE, VOICED_ABOVE_HZ = 9, 0.1, 10
VOICED_NOISE, UNVOICED_NOISE = 0.003, AMPLITUDE / 3
LEAK, MAX_MAGNITUDE, MAX_SAMPLE = 0.1, 100, 0.99


class SnakeBlock(Block):
    def __init__(self, weights: Weights, width: int, taps: int) -> None:
        def layer(side: int, index: int, dilation: int) -> SnakeConv:
            alpha = weights.take(f"activations{side}.{index}.alpha", width)
            return SnakeConv(alpha, weights / f"convs{side}" / index, width, taps, dilation)

        self.dilated = [layer(1, index, dilation) for index, dilation in enumerate(DILATIONS)]
        self.dense = [layer(2, index, 1) for index in range(len(DILATIONS))]

    def __call__(self, x: Tensor) -> Tensor:
        for dilated, dense in zip(self.dilated, self.dense, strict=True):
            x = dense(dilated(x), residual=x)
        return x


class Ends(Block):
    def __init__(self, weights: Weights, width: int) -> None:
        pitch = weights / "f0_predictor"
        self.pitch_convs = [
            normed_conv(pitch / "condnet" / (2 * n), width if n else MEL_BANDS, width, 3)
            for n in range(PITCH_LAYERS)
        ]
        self.pitch_head = pitch.linear(width, {"classifier": 1}, bias=True)
        self.first = normed_conv(weights / "conv_pre", MEL_BANDS, width, 7)
        self.last = normed_conv(weights / "conv_post", width >> len(STRIDES), SPECTRUM_SIZE, 7)

    def pitch(self, x: Tensor) -> Tensor:
        for conv in self.pitch_convs:
            x = F.elu(conv(x))
        return self.pitch_head(x).abs().flatten()


class Inlet(Block):
    """Upsamples the signal, and adds the source at the same rate."""

    def __init__(self, weights: Weights, index: int, width: int) -> None:
        stride, taps = STRIDES[index], UPSAMPLE_TAPS[index]
        self.upsample = normed_upsample(weights / "ups" / index, 2 * width, width, stride, taps)
        step, source = math.prod(STRIDES[index + 1 :]), weights / "source_downs" / index
        weight = source.take("weight", width, SPECTRUM_SIZE, 2 * step if step > 1 else 1)
        self.widen = StridedConv(weights, weight, source.take("bias", width), step, step // 2)
        self.block = SnakeBlock(weights / "source_resblocks" / index, width, SOURCE_TAPS[index])

    def __call__(self, x: Tensor, source: Tensor) -> Tensor:
        excitation = self.block(self.widen(source))
        x = self.upsample(x, Leaky(LEAK))
        # A centred STFT has one frame more than the signal; reflection supplies it.
        return excitation + (torch.cat([x[1:2], x]) if len(x) < len(excitation) else x)


class Hift:
    def __init__(self, weights: Weights, sizes: S3GenSizes, placement: Placement) -> None:
        add, self._put = placement.add, placement.device.put
        self._mix = weights.take("m_source.l_linear.weight", 1, HARMONICS)[0]
        self._offset = weights.take("m_source.l_linear.bias", 1)
        self._ends = add(Ends(weights, sizes.vocoder_width))
        self._stages = []
        for index in range(len(STRIDES)):
            width, first = sizes.vocoder_width >> index + 1, index * len(BLOCK_TAPS)
            blocks = [
                add(SnakeBlock(weights / "resblocks" / n, width, taps))
                for n, taps in enumerate(BLOCK_TAPS, first)
            ]
            self._stages.append((add(Inlet(weights, index, width)), blocks))

    def __call__(self, mels: Tensor, randomness: Randomness) -> Tensor:
        return self.shape(mels, self.source(self.pitch(mels), randomness))

    def pitch(self, mels: Tensor) -> Tensor:
        return self._ends.get().pitch(mels).cpu()

    def source(self, pitch: Tensor, randomness: Randomness) -> Tensor:
        hertz = pitch.repeat_interleave(SAMPLES_PER_FRAME)
        phases = (2 * randomness.uniform(HARMONICS, 1) - 1) * math.pi
        phases[0] = 0
        # Float32 would lose the fraction of a count that reaches thousands of cycles.
        cycles = (hertz.double().cumsum(0) / RATE).frac().float()
        waves = torch.addr(phases, math.tau * torch.arange(1, HARMONICS + 1), cycles).sin_()
        voiced = hertz > VOICED_ABOVE_HZ
        noise = self._mix @ randomness.normal(HARMONICS, len(hertz))
        sound = AMPLITUDE * (self._mix @ waves) + VOICED_NOISE * noise
        return (torch.where(voiced, sound, UNVOICED_NOISE * noise) + self._offset).tanh()

    def shape(self, mels: Tensor, source: Tensor) -> Tensor:
        window = torch.hann_window(STFT_LENGTH)
        spectrum = torch.stft(source, STFT_LENGTH, STFT_HOP, window=window, return_complex=True).T
        parts = self._put(torch.cat([spectrum.real, spectrum.imag], dim=1))
        x = self._ends.get().first(mels)
        for inlet, blocks in self._stages:
            x = inlet.get()(x, parts)
            first, *others = (block.get()(x) for block in blocks)
            x = sum(others, first) / len(blocks)
        log_magnitude, angle = self._ends.get().last(x, Leaky()).cpu().chunk(2, dim=1)
        magnitude = log_magnitude.exp().clamp(max=MAX_MAGNITUDE)
        return inverse_stft(magnitude, angle.sin(), STFT_HOP).clamp(-MAX_SAMPLE, MAX_SAMPLE)
