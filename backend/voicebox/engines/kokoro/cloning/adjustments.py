"""What a fit learns: a gain and an offset for each channel that a style would steer."""

import torch
from torch import Tensor

from voicebox.engines.kokoro.cloning.likeness import channels_of, fixed_timbre, timbre_norms
from voicebox.engines.kokoro.network import Kokoro
from voicebox.engines.kokoro.styled import Modulation, Style, scale_and_shift

# The vocoder buzzes if it moves as fast as the decoder.
RATES = {"decoder": 0.055, "vocoder": 0.014}
# What reads only the harmonic source gains nothing, and would add a quarter to the work.
SOURCE_PART = ".source_block."
# Adam's, which is written out because `torch.optim` imports torch's compiler.
MEAN_DECAY, SQUARE_DECAY, TINY = 0.8, 0.98, 1e-12


class Adjustments:
    def __init__(
        self, network: Kokoro, style: Tensor, statistics: dict[Modulation, Tensor]
    ) -> None:
        self._network, norms = network, timbre_norms(network)
        self._unlearned = {norm for name, norm in norms.items() if SOURCE_PART in name}
        self._statistics = torch.cat([statistics[norm] for norm in norms.values()], dim=1)
        starts = [torch.stack(norm.gain_and_offset(style)) for norm in norms.values()]
        self._values = torch.cat(starts, dim=1).requires_grad_()
        self._rates = torch.cat(
            [torch.full((channels_of(n),), RATES[name.split(".")[0]]) for name, n in norms.items()]
        )
        self._mean, self._square = torch.zeros(2, *self._values.shape)
        self._steps = 0

    def scales_and_shifts(self) -> tuple[Tensor, Tensor]:
        return scale_and_shift(*self._statistics, *self._values)

    def timbre(self) -> Style:
        fixed = fixed_timbre(self._network, *self.scales_and_shifts())

        def steer(norm: Modulation, x: Tensor) -> tuple[Tensor, Tensor]:
            scale, shift = norm.over_time(x, fixed)
            return (scale.detach(), shift.detach()) if norm in self._unlearned else (scale, shift)

        return steer

    def descend(self, loss: Tensor, pace: float) -> None:
        """Each excerpt counts alike, however steep its gradient."""
        (gradient,) = torch.autograd.grad(loss, self._values)
        gradient /= gradient.norm() + TINY
        self._steps += 1
        mean = self._mean.lerp_(gradient, 1 - MEAN_DECAY) / (1 - MEAN_DECAY**self._steps)
        square = self._square.lerp_(gradient.square(), 1 - SQUARE_DECAY)
        spread = (square / (1 - SQUARE_DECAY**self._steps)).sqrt() + TINY
        self._values.detach().sub_(pace * self._rates * mean / spread)
