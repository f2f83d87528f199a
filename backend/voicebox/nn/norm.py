import torch
import torch.nn.functional as F
from torch import Tensor

from voicebox.nn.block import Block
from voicebox.nn.weights import Weights


class Norm(Block):
    """LayerNorm if `centred`, else RMSNorm."""

    def __init__(
        self, weights: Weights, width: int, epsilon: float = 1e-5, centred: bool = True
    ) -> None:
        self.shape, self.epsilon = (width,), epsilon
        self.weight = weights.take("weight", width)
        self.bias = weights.take("bias", width) if centred else None

    def __call__(self, x: Tensor) -> Tensor:
        if self.bias is None:
            return torch.rms_norm(x, self.shape, self.weight, self.epsilon)
        return F.layer_norm(x, self.shape, self.weight, self.bias, self.epsilon)
