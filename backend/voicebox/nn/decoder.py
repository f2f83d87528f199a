"""A causal transformer over embeddings, shaped (rows, width) or (sequences, rows, width)."""

from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import torch
from torch import Tensor

from voicebox.nn.architecture import Architecture
from voicebox.nn.attention import Cache, View, attend
from voicebox.nn.block import Block
from voicebox.nn.linear import Linear
from voicebox.nn.norm import Norm
from voicebox.nn.placement import Placement
from voicebox.nn.rotary import rotate
from voicebox.nn.weights import Weights

MAX_PACKING_THREADS = 4  # Each holds a layer in float32.


class Layer(Block):
    def __init__(self, weights: Weights, shape: Architecture) -> None:
        self.shape, family = shape, shape.family

        def linear(inputs: int, names: tuple[str, ...], sizes: list[int]) -> Linear:
            outputs = dict(zip(names, sizes if len(names) > 1 else [sum(sizes)], strict=True))
            return weights.linear(inputs, outputs, family.biases, family.transposed)

        heads = (shape.heads, shape.kv_heads, shape.kv_heads)
        self.norms = [_norm(weights / name, shape) for name in family.norms]
        self.qkv = linear(shape.width, family.qkv, [count * shape.head_size for count in heads])
        self.out = linear(shape.heads * shape.head_size, (family.out,), [shape.width])
        self.up = linear(shape.width, family.up, [shape.mlp_width] * len(family.up))
        self.down = linear(shape.mlp_width, (family.down,), [shape.width])
        self.scales = [weights.take(f"{name}.scale", shape.width) for name in family.branch_scales]
        # Queries and keys are normalised and rotated together, so each head has its own gains.
        gains = [
            weights.take(f"{name}.weight", shape.head_size).expand(count, 1, -1)
            for name, count in zip(family.head_norms, heads, strict=False)
        ]
        self.head_gains = torch.cat(gains) if gains else None

    def __call__(self, x: Tensor, store: tuple[Tensor, Tensor], view: View) -> Tensor:
        x = self._add(x, self._attend(self.norms[0](x), store, view), branch=0)
        return self._add(x, self._feed_forward(self.norms[1](x)), branch=1)

    def _attend(self, x: Tensor, store: tuple[Tensor, Tensor], view: View) -> Tensor:
        heads, kv_heads, size = self.shape.heads, self.shape.kv_heads, self.shape.head_size
        qkv = self.qkv(x).view(-1, len(view.positions), heads + 2 * kv_heads, size).transpose(1, 2)
        qk, values = qkv.split_with_sizes([heads + kv_heads, kv_heads], dim=1)
        if self.head_gains is not None:
            qk = torch.rms_norm(qk, (size,), None, self.shape.norm_epsilon) * self.head_gains
        if view.rotation:
            qk = rotate(qk, *view.rotation)
        queries, keys = qk.split_with_sizes([heads, kv_heads], dim=1)
        return self.out(attend(queries, keys, values, store, view))

    def _feed_forward(self, x: Tensor) -> Tensor:
        family = self.shape.family
        first, *gated = self.up(x).chunk(len(family.up), dim=1)
        active = family.activation(first)
        return self.down(active.mul_(gated[0]) if gated else active)

    def _add(self, x: Tensor, change: Tensor, branch: int) -> Tensor:
        return torch.addcmul(x, change, self.scales[branch]) if self.scales else change.add_(x)


class Decoder:
    def __init__(self, weights: Weights, shape: Architecture, placement: Placement) -> None:
        self.shape, self._device, self._floats = shape, placement.device, weights.format.floats
        family = shape.family
        sources = [weights / family.layers / index for index in range(shape.layers)]
        # Packing a weight is most of the time to load, and uses one core.
        with ThreadPoolExecutor(min(torch.get_num_threads(), MAX_PACKING_THREADS)) as pool:
            each = pool.map if placement.device.is_processor else map
            self.layers = [placement.add(layer) for layer in each(Layer, sources, repeat(shape))]
        name = family.final_norm
        self._norm = placement.add(_norm(weights / name, shape)) if name else None

    def new_cache(self, capacity: int, sequences: int = 1) -> Cache:
        return Cache(self.shape, capacity, sequences, self._device, self._floats)

    def extend(self, x: Tensor, cache: Cache, start: int) -> Tensor:
        """The states of rows that follow the first `start` of the cache."""
        end, window = start + x.shape[-2], self.shape.window
        first = max(0, start - window) if window else 0
        return self.run(x, cache, cache.view(cache.positions[start:end], slice(first, end)))

    def run(self, x: Tensor, cache: Cache, view: View) -> Tensor:
        rows = x.flatten(0, -2)
        for layer, store in zip(self.layers, cache.layers, strict=True):
            rows = layer.get()(rows, store, view)
        return (self._norm.get()(rows) if self._norm else rows).view(x.shape)


def _norm(weights: Weights, shape: Architecture) -> Norm:
    return Norm(weights, shape.width, shape.norm_epsilon, shape.family.centred_norms)
