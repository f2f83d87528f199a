"""From speech tokens to samples, for both models. Its attention needs a whole take at once."""

import math
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.chatterbox.conformer import Conformer
from voicebox.engines.chatterbox.estimator import Estimator
from voicebox.engines.chatterbox.hift import Hift
from voicebox.engines.chatterbox.listener import Likeness
from voicebox.engines.chatterbox.sizes import MEL_BANDS, RATE, TIMBRE_SIZE, S3GenSizes
from voicebox.nn.flow import guide, solve
from voicebox.nn.placement import Placement
from voicebox.nn.sampling import Randomness
from voicebox.nn.weights import Weights

# The recording's last sound spills into a take, whose start is muted and then fades in.
MUTED_SAMPLES = FADE_SAMPLES = RATE // 50


@dataclass(frozen=True)
class Schedule:
    times: tuple[float, ...]
    guidance: float = 0
    is_mean: bool = False  # The model gives the mean velocity of a step, not that at its start.


class S3Gen:
    def __init__(
        self, weights: Weights, sizes: S3GenSizes, schedule: Schedule, placement: Placement
    ) -> None:
        fast = replace(weights, format=weights.format.for_flows)
        weights = replace(weights, format=weights.format.exact)
        flow, self._schedule, self._put = weights / "flow", schedule, placement.device.put
        self.estimator = Estimator(
            fast / "flow.decoder.estimator", sizes, schedule.is_mean, placement
        )
        self.conformer = Conformer(flow, sizes, placement)
        self.vocoder = Hift(weights / "mel2wav", sizes, placement)
        self._colour = flow.linear(TIMBRE_SIZE, {"spk_embed_affine_layer": MEL_BANDS}, bias=True)

    def __call__(self, tokens: Tensor, likeness: Likeness, randomness: Randomness) -> Tensor:
        samples = self.vocoder(self.mels(tokens, likeness, randomness), randomness)
        rise = (1 - torch.linspace(0, math.pi, FADE_SAMPLES).cos()) / 2
        samples[: MUTED_SAMPLES + FADE_SAMPLES] *= F.pad(rise, (MUTED_SAMPLES, 0))
        return samples

    def mels(self, tokens: Tensor, likeness: Likeness, randomness: Randomness) -> Tensor:
        sketch = self.conformer(torch.cat([likeness.flow_tokens, tokens]))
        frames, known, guidance = len(sketch), len(likeness.mels), self._schedule.guidance
        colour = self._colour(likeness.timbre[None]).expand(frames, -1)
        heard = F.pad(likeness.mels, (0, 0, 0, frames - known))
        told = torch.cat([sketch, self._put(torch.cat([colour, heard], dim=1))], dim=1)
        hints = torch.stack([told, torch.zeros_like(told)]) if guidance else told[None]

        def velocity(x: Tensor, now: float, later: float) -> Tensor:
            inputs = torch.cat([x.expand(len(hints), -1, -1), hints], dim=2)
            return guide(self.estimator(inputs, now, later), guidance)

        noise = self._put(randomness.normal(MEL_BANDS, frames).T.contiguous())
        return solve(velocity, noise, self._schedule.times)[known:]
