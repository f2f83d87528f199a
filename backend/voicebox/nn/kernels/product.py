"""A batch of small matrix products on packed weights, for which torch has no operator.

Every 32 bits hold one float32, or the 16-bit integers of two consecutive inputs.
"""

import torch
from torch import Tensor

from voicebox.nn.kernels.code import Array, Code, Index, Value, Variable

ROWS = 6  # With a panel's vectors, as many sums as stay in registers.
WORDS_PER_TURN = 2
WORDS_PER_CACHE_LINE = 16
# The Euclidean length that vectors are scaled to. Each element then fits in 16 bits, and by the
# Cauchy-Schwarz inequality each sum of products fits in 32.
LONGEST = 32_000
TINY = 1e-30


def pack(weights: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """The words, and what one is worth to each output, of (panels, batch, inputs, outputs)."""
    if dtype == torch.float32:
        return weights.contiguous().view(torch.int32), torch.ones(len(weights), weights.shape[3])
    steps = weights.square().sum(dim=2).amax(dim=1).add_(TINY).sqrt_() / LONGEST
    levels = (weights / steps[:, None, None]).round_().int()
    return (levels[:, :, 1::2] << 16).bitwise_or_(levels[:, :, ::2] & 0xFFFF), steps


def multiply(
    code: Code,
    rows: list[Array],
    weights: Array,
    words: Index,
    vectors: int,
    upcoming: Array | None = None,
) -> list[list[Value]]:
    """Each row's products with a panel that is `vectors` wide. Meanwhile it fetches `upcoming`."""
    is_float = rows[0].element == "float"
    summed = "float" if is_float else "i32"
    zero = Value(code, code.vector(summed), "zeroinitializer")
    sums = [[Variable(zero) for _ in range(vectors)] for _ in rows]
    for first in code.range(words, WORDS_PER_TURN):
        panel = weights.at(first * (vectors * code.lanes))
        inputs = [Array(row.pointer, summed).at(first) for row in rows]
        for word in range(WORDS_PER_TURN):
            columns = [panel[(word * vectors + place) * code.lanes] for place in range(vectors)]
            for row, totals in zip(inputs, sums, strict=True):
                repeated = row.repeated(word)
                for total, column in zip(totals, columns, strict=True):
                    total.value += (
                        repeated * column.as_("float")
                        if is_float
                        else _pairs(code, repeated, column)
                    )
        if upcoming:
            upcoming.prefetch(first * (WORDS_PER_CACHE_LINE // WORDS_PER_TURN))
    return [[total.value for total in totals] for totals in sums]


def _pairs(code: Code, *words: Value) -> Value:
    """LLVM knows this as one instruction, and with VNNI the addition that follows as part of it."""
    a, b = (word.as_("i16", 2).convert("sext", code.vector("i32", 2)) for word in words)
    products = a * b
    return code.every_other(products, 0) + code.every_other(products, 1)
