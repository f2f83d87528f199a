"""From the backbone's state to a token's vector and two gaps, by a flow of ten steps."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.engines.tada.config import ModelConfig
from voicebox.nn.block import Block
from voicebox.nn.flow import guide, solve, time_waves
from voicebox.nn.placement import Placement
from voicebox.nn.weights import Weights

# Evenly spaced in the logarithm of the ratio of signal to noise.
TIMES = (0, *torch.linspace(-2.5, 2.5, 11).sigmoid()[1:-1].tolist(), 1)
# For the vector, falling to nothing as the flow ends. The gaps get none.
GUIDANCE = 0.6
TIME_WAVES = 256
EPSILON = 1e-5


class Layer(Block):
    def __init__(self, weights: Weights, width: int, mlp_width: int) -> None:
        self.gain = weights.take("norm.weight", width)
        self.up = weights.linear(width, {"ffn.gate_proj": mlp_width, "ffn.up_proj": mlp_width})
        self.down = weights.linear(mlp_width, {"ffn.down_proj": width})

    def __call__(self, x: Tensor, shift: Tensor, scale: Tensor, gate: Tensor) -> Tensor:
        first, second = self.up(_modulated(x, self.gain, shift, scale)).chunk(2, dim=1)
        return torch.addcmul(x, gate, self.down(F.silu(first) * second))


class Steering(Block):
    """Every layer's shift, scale and gate. They do not depend on the flow's state, so their
    weights, a fifth of the head's, are read once for all the steps."""

    def __init__(self, weights: Weights, config: ModelConfig) -> None:
        width, clock = config.hidden_size, weights / "t_embedder.mlp"
        waves = time_waves(torch.tensor(TIMES[:-1]), TIME_WAVES)
        widen, finish = (
            clock.stored(f"{n}.weight", width, size) for n, size in ((0, TIME_WAVES), (2, width))
        )
        times = F.linear(F.silu(F.linear(waves.to(widen.device), widen.float())), finish.float())
        self.times = times[:, None].to(weights.format.floats)
        self.read = weights.linear(width, {"cond_proj": width})
        outputs = {f"layers.{n}.adaLN_modulation.1": 3 * width for n in range(config.head_layers)}
        self.steer = weights.linear(width, outputs | {"final_layer.adaLN_modulation.1": 2 * width})

    def __call__(self, states: Tensor) -> Tensor:
        """Shaped (steps, controls, sequences, width)."""
        controls = self.steer(F.silu(self.times + self.read(states)).flatten(0, 1))
        return controls.view(len(self.times), len(states), -1, states.shape[1]).transpose(1, 2)


class Ends(Block):
    def __init__(self, weights: Weights, config: ModelConfig) -> None:
        width, bits = config.hidden_size, 2 * config.gap_bits
        self.widen = weights.linear(config.acoustic_dim + bits, {"noisy_images_proj": width})
        self.narrow = weights.linear(width, {"final_layer.linear": config.acoustic_dim + bits})
        self.is_guided = F.pad(torch.ones(config.acoustic_dim), (0, bits))


class Head:
    def __init__(self, weights: Weights, config: ModelConfig, placement: Placement) -> None:
        width, self._placement = config.hidden_size, placement
        self._ends = placement.add(Ends(weights, config))
        self._layers = [
            placement.add(Layer(weights / "layers" / n, width, int(width * config.head_ffn_ratio)))
            for n in range(config.head_layers)
        ]
        self._steering = placement.add(Steering(weights, config))

    def __call__(self, states: Tensor, noise: Tensor) -> Tensor:
        """`states` has a row that was told the text and one that was not."""
        placement = self._placement
        return placement.repeat(self, self._solve, states, placement.device.put(noise))[0].cpu()

    def _solve(self, states: Tensor, noise: Tensor) -> tuple[Tensor]:
        steps, ends = iter(self._steering.get()(states)), self._ends.get()

        def velocity(latent: Tensor, now: float, later: float) -> Tensor:
            controls = next(steps).split(3)
            x = ends.widen(latent[None].to(states.dtype))
            for layer, three in zip(self._layers, controls, strict=False):
                x = layer.get()(x, *three)
            both = ends.narrow(_modulated(x, None, *controls[-1])).float()
            return guide(both, ends.is_guided * (GUIDANCE * (1 + math.cos(math.pi * now)) / 2))

        return (solve(velocity, noise, TIMES),)


def _modulated(x: Tensor, gain: Tensor | None, shift: Tensor, scale: Tensor) -> Tensor:
    return torch.addcmul(shift, torch.rms_norm(x, x.shape[1:], gain, EPSILON), 1 + scale)
