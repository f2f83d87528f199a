"""The fast CPU replacement for `Convolution`: one fused kernel, over a cache-sized tile at a time.

Signals stay in float32 between layers. Only the products use the chosen precision.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from voicebox.nn.conv import IDENTITY, Activation, Convolution, FoldedSnake, Leaky
from voicebox.nn.factors import Factors
from voicebox.nn.kernels.convolution import LEAKY, SNAKE, ConvolutionKernel
from voicebox.nn.kernels.launch import launch
from voicebox.nn.kernels.product import TINY, pack
from voicebox.nn.kernels.target import host_target
from voicebox.nn.kernels.tiling import round_up, tiled

# Weights are transformed and packed this many at a time, which stay in cache.
PACKED_TOGETHER = 2**18


class TiledConv(nn.Module):
    """Transformed weights are several times as large. Over `kept_bytes`, each call makes them."""

    def __init__(
        self, conv: Convolution, factors: Factors, dtype: torch.dtype, kept_bytes: float = math.inf
    ) -> None:
        super().__init__()
        self.outputs, self.inputs, _ = conv.weight.shape
        self.dilation, self.margin = conv.dilation, conv.margin
        self.kernel = ConvolutionKernel(host_target(), factors, dtype)
        # The kernel works in whole vectors and panels.
        self.width = round_up(self.inputs, self.kernel.target.lanes)
        self.height = round_up(self.outputs, self.kernel.panel)
        self.zeros, self.ones = torch.zeros(max(self.width, self.height)), torch.ones(self.width)
        self.bias = self.zeros if conv.bias is None else _padded(conv.bias, self.height).clone()
        weight, self.importance = conv.weight.detach(), self.ones
        if self.kernel.is_whole:
            # Each input is weighed by how much it counts, so one scale can serve all channels.
            energies = torch.stack([part.square().sum(dim=0) for part in self._parts(weight)])
            self.importance = _padded(energies.sum(dim=(0, 2)), self.width).add(TINY).sqrt()
        size = factors.terms * self.width * self.height * dtype.itemsize
        self.weights = (
            self._packed(weight) if size <= kept_bytes or factors.hop == 1 else weight.clone()
        )

    def forward(
        self, x: Tensor, activation: Activation = IDENTITY, residual: Tensor | None = None
    ) -> Tensor:
        fused = activation if isinstance(activation, FoldedSnake | Leaky) else IDENTITY
        x = x if fused is activation else activation(x)
        if not (length := len(x)):
            raise ValueError("There is no signal to convolve")
        y = x.new_empty(length, self.height)
        launch(
            self.kernel,
            **tiled(self.kernel, length, self.dilation, self.width, self.height),
            **self._activation(fused),
            **self._residual(residual, length),
            **(self.weights if isinstance(self.weights, dict) else self._packed(self.weights)),
            x=_fitted(x, (length, self.inputs), self.width),
            y=y,
            bias=self.bias,
            margin=self.margin,
        )
        return y[:, : self.outputs].contiguous()

    def _activation(self, activation: FoldedSnake | Leaky) -> dict[str, Tensor | int]:
        scale, shift, shape = activation.scale, activation.shift, (self.inputs,)
        curve, slope = (LEAKY, activation.slope) if isinstance(activation, Leaky) else (SNAKE, 0)
        return {
            "curve": curve,
            "slope": self.ones.new_full((), slope),
            "scale": self.ones if scale is None else _fitted(scale, shape, self.width),
            "shift": self.zeros if shift is None else _fitted(shift, shape, self.width),
            "importance": self.importance,
        }

    def _residual(self, residual: Tensor | None, length: int) -> dict[str, Tensor | int]:
        if residual is None:
            return {"residual": self.zeros, "residual_stride": 0}
        fitted = _fitted(residual, (length, self.outputs), self.height)
        return {"residual": fitted, "residual_stride": self.height}

    def _parts(self, weight: Tensor) -> tuple[Tensor, ...]:
        per_panel = self.kernel.factors.terms * self.width * self.kernel.panel
        return torch.split(weight, math.ceil(PACKED_TOGETHER / per_panel) * self.kernel.panel)

    def _packed(self, weight: Tensor) -> dict[str, Tensor]:
        factors, panel, parts = self.kernel.factors, self.kernel.panel, []
        for part in self._parts(weight):
            padded = F.pad(part, (0, 0, 0, self.width - self.inputs, 0, -len(part) % panel))
            taps = torch.unflatten(padded, 0, (-1, panel)).permute(0, 3, 2, 1).contiguous()
            if self.kernel.is_whole:
                taps /= self.importance[:, None]
            if factors.hop > 1:
                terms = factors.weight.float() @ taps.flatten(2)
                taps = torch.unflatten(terms, 2, (-1, panel))
            parts.append(pack(taps, self.kernel.dtype))
        words, steps = map(torch.cat, zip(*parts, strict=True))
        return {"words": words, "steps": steps}


def _fitted(given: Tensor, shape: tuple[int, ...], width: int) -> Tensor:
    if given.shape != shape or given.dtype != torch.float32:
        raise ValueError(f"Expected float32 of shape {shape}, not {given.dtype} of {given.shape}")
    return _padded(given, width)


def _padded(given: Tensor, width: int) -> Tensor:
    missing = width - given.shape[-1]
    return (F.pad(given, (0, missing)) if missing else given).contiguous()
