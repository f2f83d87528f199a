"""One sequence that a decoder continues a row at a time."""

from functools import cache

from torch import Tensor

from voicebox.nn.decoder import Decoder
from voicebox.nn.placement import Placement

SMALLEST_CAPACITY = 256


class Continuation:
    """Its caches come in powers of two and are kept, since a graph is tied to one of them."""

    def __init__(self, decoder: Decoder, placement: Placement) -> None:
        self._decoder, self._placement = decoder, placement
        self._cache_of = cache(decoder.new_cache)
        self._length = 0

    def start(self, prompt: Tensor) -> Tensor:
        """Returns the state of the last row, as `step` does."""
        self._length = len(prompt)
        return self._decoder.extend(prompt, self._cache_of(_capacity(self._length)), 0)[-1:]

    def step(self, row: Tensor) -> Tensor:
        before, position = self._cache_of(_capacity(self._length)), self._length
        self._length += 1
        store = self._cache_of(_capacity(self._length))
        if store is not before:
            store.copy_from(before, position)
        # A graph's shapes are fixed, so it reads the whole cache through its mask.
        span = slice(store.capacity if self._placement.device.has_graphs else self._length)

        def advance(row: Tensor, positions: Tensor) -> tuple[Tensor]:
            return (self._decoder.run(row, store, store.view(positions, span)),)

        positions = store.positions[position : self._length]
        return self._placement.repeat(store, advance, row, positions)[0]


def _capacity(length: int) -> int:
    return max(SMALLEST_CAPACITY, 1 << (length - 1).bit_length())
