"""A copy of the network that gradients pass through, at the speed of the tuned convolutions."""

from collections.abc import Generator
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from voicebox.engines.kokoro.network import Kokoro
from voicebox.engines.kokoro.styled import Modulation
from voicebox.nn.conv import IDENTITY, Activation, Convolution, FoldedSnake
from voicebox.nn.precision import Precision, fastest
from voicebox.nn.tiled_conv import TiledConv


class TwoWayConv(nn.Module):
    """A convolution's gradient is another convolution, by the kernel reversed and transposed."""

    def __init__(self, ahead: TiledConv, weight: Tensor, precision: Precision) -> None:
        super().__init__()
        self.ahead = ahead
        reverse = Convolution(weight.transpose(0, 1).flip(2), None, ahead.dilation)
        self.back = fastest(reverse, precision)

    def forward(
        self, x: Tensor, activation: Activation = IDENTITY, residual: Tensor | None = None
    ) -> Tensor:
        y: Tensor
        if isinstance(activation, FoldedSnake):
            scale, shift = activation.scale, activation.shift
            y = SnakeThenConvolve.apply(self, x, scale, shift)  # type: ignore[no-untyped-call]
        else:
            y = Convolve.apply(self, activation(x))  # type: ignore[no-untyped-call]
        return y if residual is None else y + residual


class Convolve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, conv: TwoWayConv, x: Tensor) -> Any:
        context.back = conv.back
        return conv.ahead(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return None, context.back(gradient)


class SnakeThenConvolve(torch.autograd.Function):
    """As one step, so that only its input is kept."""

    @staticmethod
    def forward(context: Any, conv: TwoWayConv, x: Tensor, scale: Tensor, shift: Tensor) -> Any:
        context.back = conv.back
        context.save_for_backward(x, scale, shift)
        return conv.ahead(x, FoldedSnake(scale, shift))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        x, scale, shift = context.saved_tensors
        inner, work = context.back(gradient), torch.addcmul(2 * shift, x, 2 * scale)
        inner.addcmul_(inner, work.sin_())  # The slope of y + sin(y)^2 is 1 + sin(2y).
        by_scale, by_shift = torch.mul(inner, x, out=work).sum(dim=0), inner.sum(dim=0)
        return None, inner.mul_(scale), by_scale, by_shift


def differentiable(
    network: Kokoro, weights: dict[str, Tensor], precision: Precision
) -> Generator[float, None, Kokoro]:
    """It shares the network's norms and kernels. It yields whenever it may be interrupted."""
    copies: dict[int, Any] = {id(part): part for part in (network.prosody, network.encoder)}
    for name, module in network.named_modules():
        if isinstance(module, Modulation):
            copies[id(module)] = module
        elif isinstance(module, TiledConv) and name.startswith(("decoder", "vocoder")):
            copies[id(module)] = TwoWayConv(module, weights[f"{name}.weight"], precision)
            yield 0
    return deepcopy(network, copies)
