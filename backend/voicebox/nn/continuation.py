"""Sequences of one length that a decoder continues a row at a time."""

from torch import Tensor

from voicebox.nn.attention import Cache
from voicebox.nn.decoder import Decoder
from voicebox.nn.placement import Placement

SMALLEST_CAPACITY = 256


class Continuation:
    def __init__(self, decoder: Decoder, placement: Placement, sequences: int = 1) -> None:
        self._decoder, self._placement, self._sequences = decoder, placement, sequences
        self._caches: dict[int, Cache] = {}
        self._length = 0

    def memorise(self, opening: Tensor) -> Tensor:
        """Reads the rows that many prompts begin with. The result stays in RAM, for `start`."""
        store = self._decoder.new_cache(len(opening))
        self._decoder.extend(opening, store, 0)
        return store.contents.cpu()

    def start(self, prompt: Tensor, memorised: Tensor | None = None) -> Tensor:
        """Returns the state of the last row, as `step` does."""
        known = 0 if memorised is None else memorised.shape[-2]
        self._length = known + prompt.shape[-2]
        store = self._cache()
        if memorised is not None:
            store.begin_with(self._placement.device.put(memorised))
        return self._decoder.extend(prompt, store, known)[..., -1:, :]

    def extend(self, rows: Tensor) -> Tensor:
        """More of a prompt. A long one is read in parts, as its mask grows with rows by length."""
        start, store = self._length, self._grown(rows.shape[-2])
        return self._decoder.extend(rows, store, start)[..., -1:, :]

    def remember(self) -> Tensor:
        """All that it has read, as `memorise` gives it."""
        return self._cache().contents[..., : self._length, :].cpu().clone()

    def step(self, row: Tensor) -> Tensor:
        position, store = self._length, self._grown(1)
        # A graph's shapes are fixed, so it reads the whole cache through its mask.
        span = slice(store.capacity if self._placement.device.has_graphs else self._length)

        def advance(row: Tensor, positions: Tensor) -> tuple[Tensor]:
            return (self._decoder.run(row, store, store.view(positions, span)),)

        positions = store.positions[position : self._length]
        return self._placement.repeat(store, advance, row, positions)[0]

    def _grown(self, rows: int) -> Cache:
        before = self._cache()
        self._length += rows
        if (store := self._cache()) is not before:
            store.begin_with(before.contents)
        return store

    def _cache(self) -> Cache:
        """They come in powers of two. A graph is tied to one; without graphs the largest serves."""
        capacity = max(SMALLEST_CAPACITY, 1 << (self._length - 1).bit_length())
        if not self._placement.device.has_graphs:
            capacity = max(capacity, *self._caches, 0)
            self._caches = {size: store for size, store in self._caches.items() if size == capacity}
        if capacity not in self._caches:
            self._caches[capacity] = self._decoder.new_cache(capacity, self._sequences)
        return self._caches[capacity]
