"""Stacks of Zipformer layers, some of which work at a lower rate."""

import math

import torch
from torch import Tensor

from voicebox.engines.luxtts.zipformer_layer import SWOOSH_RIGHT, Layer, LayerSizes
from voicebox.nn.block import Block
from voicebox.nn.placement import Placement
from voicebox.nn.weights import Weights


class Stack:
    def __init__(
        self, weights: Weights, sizes: LayerSizes, layers: int, is_timed: bool, placement: Placement
    ) -> None:
        self._put, self._distance_size = placement.device.put, sizes.config.pos_dim
        self.layers = [placement.add(Layer(weights / "layers" / n, sizes)) for n in range(layers)]
        self._timed = None
        if is_timed:
            outputs = {"time_emb.1": sizes.width}
            self._timed = placement.add(weights.linear(sizes.config.time_embed_dim, outputs, True))

    def __call__(self, x: Tensor, time: Tensor | None, padding: int = 0) -> Tensor:
        """No row hears the last `padding`."""
        distances = self._put(_distances(len(x), self._distance_size))
        shift = self._timed.get()(SWOOSH_RIGHT(time)) if self._timed and time is not None else 0
        for layer in self.layers:
            x = layer.get()(x, distances, shift, len(x) - padding)
        return x


class Pooling(Block):
    def __init__(self, weights: Weights, width: int, factor: int) -> None:
        self.factor = factor
        self.shares = weights.take("downsample.bias", factor).softmax(dim=0)[:, None]
        self.blend = weights.take("out_combiner.bypass_scale", width)

    def down(self, x: Tensor) -> Tensor:
        whole = torch.cat([x, x[-1:].expand(-len(x) % self.factor, -1)])
        return (whole.view(-1, self.factor, x.shape[1]) * self.shares).sum(dim=1)

    def up(self, x: Tensor, coarse: Tensor) -> Tensor:
        return x.lerp(coarse.repeat_interleave(self.factor, dim=0)[: len(x)], self.blend)


class CoarseStack:
    def __init__(
        self, weights: Weights, sizes: LayerSizes, layers: int, factor: int, placement: Placement
    ) -> None:
        self._stack = Stack(weights / "encoder", sizes, layers, True, placement)
        self._pooling = placement.add(Pooling(weights, sizes.width, factor))

    def __call__(self, x: Tensor, time: Tensor) -> Tensor:
        return self._pooling.get().up(x, self._stack(self._pooling.get().down(x), time))


def _distances(rows: int, size: int) -> Tensor:
    """Far ones are squeezed together, first by a logarithm and then into half a turn."""
    offsets, knee = torch.arange(1 - rows, rows), math.sqrt(size)
    squeezed = knee * offsets.sign() * (offsets.abs() / knee).log1p()
    angles = torch.outer((squeezed * math.tau / size).atan(), torch.arange(1, size // 2 + 1))
    table = torch.stack([angles.cos(), angles.sin()], dim=2).flatten(1)
    table[:, -1] = 1
    return table
