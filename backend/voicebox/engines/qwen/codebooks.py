from torch import Tensor

from voicebox.nn.weights import Weights

MIN_USAGE = 1e-5


def read_codebook(weights: Weights, sums: str, size: int, width: int) -> Tensor:
    """Training leaves each entry as a running sum and a running count."""
    usage = weights.take("cluster_usage", size).clamp(min=MIN_USAGE)
    return weights.take(sums, size, width) / usage[:, None]
