"""From a recording to a speaker's vector: ECAPA-TDNN, over (channels, time)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.qwen.config import SpeakerConfig
from voicebox.nn.mel import log_mel
from voicebox.nn.weights import Weights

WINDOW, HOP = 1024, 256
MIN_VARIANCE = 1e-12


class MirroredConv:
    def __init__(
        self, weights: Weights, inputs: int, outputs: int, taps: int = 1, dilation: int = 1
    ) -> None:
        self.margin, self.dilation = taps // 2 * dilation, dilation
        self.weight = weights.take("weight", outputs, inputs, taps)
        self.bias = weights.take("bias", outputs)

    def __call__(self, x: Tensor) -> Tensor:
        padded = F.pad(x, (self.margin, self.margin), "reflect")
        return F.conv1d(padded, self.weight, self.bias, dilation=self.dilation)


class Res2Block:
    def __init__(self, weights: Weights, config: SpeakerConfig, index: int) -> None:
        width, bands = config.enc_channels[index], config.enc_res2net_scale
        reach = config.enc_kernel_sizes[index], config.enc_dilations[index]
        self.enter, self.leave = (
            MirroredConv(weights / f"tdnn{n}.conv", width, width) for n in (1, 2)
        )
        chain, part = weights / "res2net_block.blocks", width // bands
        self.chain = [
            MirroredConv(chain / n / "conv", part, part, *reach) for n in range(bands - 1)
        ]
        self.squeeze = MirroredConv(weights / "se_block.conv1", width, config.enc_se_channels)
        self.excite = MirroredConv(weights / "se_block.conv2", config.enc_se_channels, width)

    def __call__(self, x: Tensor) -> Tensor:
        untouched, *bands = self.enter(x).relu().chunk(len(self.chain) + 1)
        results, carried = [untouched], torch.zeros(())
        for band, conv in zip(bands, self.chain, strict=True):
            results.append(carried := conv(band + carried).relu())
        y = self.leave(torch.cat(results)).relu()
        gates = self.excite(self.squeeze(y.mean(dim=1, keepdim=True)).relu()).sigmoid()
        return x + y * gates


class SpeakerEncoder:
    def __init__(self, weights: Weights, config: SpeakerConfig, rate: int) -> None:
        self._rate, self._bands = rate, config.mel_dim
        first, *middle, width = config.enc_channels
        reaches = list(zip(config.enc_kernel_sizes, config.enc_dilations, strict=True))
        self._first = MirroredConv(weights / "blocks.0.conv", config.mel_dim, first, *reaches[0])
        self._blocks = [
            Res2Block(weights / "blocks" / n, config, n) for n in range(1, len(middle) + 1)
        ]
        self._merge = MirroredConv(weights / "mfa.conv", width, width, *reaches[-1])
        inner = config.enc_attention_channels
        self._notice = MirroredConv(weights / "asp.tdnn.conv", 3 * width, inner)
        self._score = MirroredConv(weights / "asp.conv", inner, width)
        self._last = MirroredConv(weights / "fc", 2 * width, config.enc_dim)

    def features(self, samples: Tensor) -> Tensor:
        return log_mel(samples, self._rate, WINDOW, HOP, self._bands)

    def __call__(self, samples: Tensor) -> Tensor:
        levels = [self._first(self.features(samples)).relu()]
        for block in self._blocks:
            levels.append(block(levels[-1]))
        x = self._merge(torch.cat(levels[1:])).relu()
        frames = x.shape[1]
        overall = _moments(x, torch.tensor(1 / frames)).expand(-1, frames)
        scores = self._score(self._notice(torch.cat([x, overall])).relu().tanh())
        return self._last(_moments(x, scores.softmax(dim=1)))[:, 0]


def _moments(x: Tensor, shares: Tensor) -> Tensor:
    """Weighted means above weighted deviations, as one column."""
    mean = (shares * x).sum(dim=1, keepdim=True)
    variance = (shares * (x - mean).square()).sum(dim=1, keepdim=True)
    return torch.cat([mean, variance.clamp(min=MIN_VARIANCE).sqrt()])
