"""How a convolution is cut into tasks, and the memory that each thread needs for one."""

import math
from itertools import accumulate

import torch
from torch import Tensor

from voicebox.nn.kernels.convolution import ConvolutionKernel
from voicebox.nn.kernels.product import ROWS, WORDS_PER_CACHE_LINE

# A tile should fit in the second-level cache, yet be long enough to repay reading the weights.
# Processors with wider vectors have larger caches, and are sooner left waiting for weights.
TILE_BYTES_PER_LANE, MIN_BLOCKS_PER_LANE = 25_000, 1.5
MAX_TILE_BLOCKS = 96


def tiled(
    kernel: ConvolutionKernel, length: int, dilation: int, inputs: int, outputs: int
) -> dict[str, Tensor | int]:
    """A task is a tile of blocks. Where tiles are fewer than threads, they share its panels out."""
    factors, threads, panels = kernel.factors, torch.get_num_threads(), outputs // kernel.panel
    blocks = round_up(math.ceil(length / (factors.hop * dilation)) * dilation, ROWS)
    block_bytes = factors.terms * (inputs * kernel.dtype.itemsize + 4 * kernel.panel)
    fitting = kernel.target.lanes * max(TILE_BYTES_PER_LANE / block_bytes, MIN_BLOCKS_PER_LANE)
    tiles = math.ceil(blocks / min(round_up(fitting, ROWS), MAX_TILE_BLOCKS))
    tile = round_up(blocks / (tiles if tiles < threads else round_up(tiles, threads)), ROWS)
    tiles = math.ceil(blocks / tile)
    share = math.ceil(panels / math.ceil(threads / tiles))
    shares = math.ceil(panels / share)
    return _scratch(kernel, tile, inputs) | {
        "tasks": tiles * shares,
        "length": length,
        "dilation": dilation,
        "inputs": inputs,
        "outputs": outputs,
        "blocks": blocks,
        "tile": tile,
        "share": share,
        "shares": shares,
    }


def round_up(value: float, step: int) -> int:
    return math.ceil(value / step) * step


def _scratch(kernel: ConvolutionKernel, tile: int, inputs: int) -> dict[str, Tensor | int]:
    """With where its parts begin."""
    factors, per_word = kernel.factors, 4 // kernel.dtype.itemsize
    # With one line more, neighbouring blocks do not compete for the same sets of the cache.
    block_words = factors.terms * inputs // per_word + WORDS_PER_CACHE_LINE
    sizes = {
        "rows": factors.block_length * max(inputs, kernel.panel),
        "levels": tile * kernel.target.lanes,
        "products": tile * factors.terms * kernel.panel,
        "terms": tile * block_words,
    }
    whole_lines = (round_up(size, WORDS_PER_CACHE_LINE) for size in sizes.values())
    *starts, total = accumulate(whole_lines, initial=0)
    return {
        **dict(zip(sizes, starts, strict=True)),
        "scratch": torch.empty(torch.get_num_threads(), total),
        "scratch_size": total,
        "terms_per_block": block_words * per_word,
    }
