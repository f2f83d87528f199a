"""One task of a convolution: a tile of blocks, from activation to residual, in cache."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from types import SimpleNamespace

import torch
from torch import Tensor

from voicebox.nn.factors import Factors
from voicebox.nn.kernels.code import ELEMENTS, Array, Code, Value, Variable
from voicebox.nn.kernels.curves import ROUNDER, larger, snake
from voicebox.nn.kernels.product import (
    LONGEST,
    ROWS,
    TINY,
    WORDS_PER_CACHE_LINE,
    WORDS_PER_TURN,
    multiply,
)
from voicebox.nn.kernels.target import Target

NEGLIGIBLE = 1e-9
LEAKY, SNAKE = range(2)


@dataclass(frozen=True)
class ConvolutionKernel:
    """Its arguments come from `TiledConv.forward` and `tiled`."""

    target: Target
    factors: Factors
    dtype: torch.dtype

    def __call__(self, code: Code, given: SimpleNamespace) -> None:
        scratch = given.scratch.at(given.thread * given.scratch_size)
        for name in ("rows", "levels", "products", "terms"):
            setattr(given, name, scratch.at(getattr(given, name)))
        given.terms = Array(given.terms.pointer, ELEMENTS[self.dtype])
        first_block = given.task // given.shares * given.tile
        blocks = code.call("umin", given.tile, given.blocks - first_block)
        for block in code.range(blocks):
            first_row = self._first_row(given, first_block + block) - given.margin
            self._transform(code, given, block, self._activate(code, given, first_row))
        first_panel = given.task % given.shares * given.share
        panels = code.call("umin", given.share, given.outputs // self.panel - first_panel)
        for later in code.range(panels):
            self._multiply(code, given, blocks, first_panel + later)
            for block in code.range(blocks):
                first_row = self._first_row(given, first_block + block)
                self._finish(code, given, block, first_row, (first_panel + later) * self.panel)

    @property
    def panel(self) -> int:
        """How many outputs are made together: three quarters of the registers hold their sums."""
        return self.target.lanes * (self.target.registers * 3 // 4 // ROWS)

    @property
    def is_whole(self) -> bool:
        """The terms and the weights are rounded to whole numbers."""
        return self.dtype != torch.float32

    def _first_row(self, given: SimpleNamespace, block: Value) -> Value:
        """A dilated convolution is a plain one on each of `dilation` interleaved phases."""
        phase: Value = block % given.dilation
        return (block - phase) * self.factors.hop + phase

    def _activate(self, code: Code, given: SimpleNamespace, first_row: Value) -> Value:
        """Into `rows`, with all of a vector's steps together. It returns the sums of squares."""
        length, energy = self.factors.block_length, Variable(code.floats(TINY))
        for step in code.range(length):
            row = first_row + step * given.dilation
            is_inside = row < given.length
            x = given.x.at(is_inside.choose(row, 0) * given.inputs)
            later = x.at(given.inputs * given.dilation * self.factors.hop)
            rows, slope = given.rows.at(step * code.lanes), given.slope.repeated(0)
            for curve in (LEAKY, SNAKE):
                with code.when(given.curve.equals(curve)):
                    for channel in code.range(given.inputs, code.lanes):
                        later.prefetch(channel)
                        y = x[channel] * given.scale[channel] + given.shift[channel]
                        y = snake(y) if curve == SNAKE else larger(y, y * slope)
                        y = is_inside.choose(y * given.importance[channel], 0)
                        rows[channel * length] = y
                        energy.value += y * y
        return energy.value

    def _transform(self, code: Code, given: SimpleNamespace, block: Value, energy: Value) -> None:
        """Each block has its own scale, so that quiet sounds keep their detail."""
        length, terms = self.factors.block_length, given.terms.at(block * given.terms_per_block)
        level = code.call("sqrt", code.sum_of_lanes(energy)) * (self.factors.gain / LONGEST)
        given.levels[block * code.lanes] = level if self.is_whole else code.floats(1)
        per_unit = code.floats(1) / level
        for channel in code.range(given.inputs, code.lanes):
            rows, place = given.rows.at(channel * length), terms.at(channel)
            steps = [rows[step * code.lanes] for step in range(length)]
            for term in _apply(self.factors.signal, steps):
                place[0] = _rounded(code, term * per_unit) if self.is_whole else term
                place = place.at(given.inputs)

    def _multiply(self, code: Code, given: SimpleNamespace, blocks: Value, panel: Value) -> None:
        count, words = self.factors.terms, given.inputs // (4 // self.dtype.itemsize)
        for term in code.range(count):
            weights = given.words.at((panel * count + term) * self.panel * words)
            for block in code.range(blocks, ROWS):
                terms = given.terms.at(term * given.inputs)
                rows = [terms.at((block + row) * given.terms_per_block) for row in range(ROWS)]
                ahead = block // ROWS * (WORDS_PER_CACHE_LINE // WORDS_PER_TURN) + self.panel
                upcoming = weights.at(ahead * words)
                sums = multiply(code, rows, weights, words, self.panel // code.lanes, upcoming)
                products = given.products.at((block * count + term) * self.panel)
                for row, totals in enumerate(sums):
                    for place, total in enumerate(totals):
                        products[row * count * self.panel + place * code.lanes] = total

    def _finish(
        self, code: Code, given: SimpleNamespace, block: Value, first_row: Value, output: Value
    ) -> None:
        products = given.products.at(block * (self.factors.terms * self.panel))
        for channel in code.range(self.panel, code.lanes):
            terms, rows = products.at(channel), given.rows.at(channel)
            values = [terms[term * self.panel] for term in range(self.factors.terms)]
            if self.is_whole:
                values = [value.as_("i32").convert("sitofp", value.type) for value in values]
            for place, value in enumerate(_apply(self.factors.output, values)):
                rows[place * self.panel] = value
        places, level = range(0, self.panel, code.lanes), given.levels[block * code.lanes]
        biases = [given.bias[output + place] for place in places]
        scales = [given.steps[output + place] * level for place in places]
        for step in code.range(self.factors.hop):
            row = first_row + step * given.dilation
            with code.when(row < given.length):
                rows, y = given.rows.at(step * self.panel), given.y.at(row * given.outputs + output)
                residual = given.residual.at(row * given.residual_stride + output)
                for place, scale, bias in zip(places, scales, biases, strict=True):
                    y[place] = rows[place] * scale + bias + residual[place]
                for place in range(self.panel, 2 * self.panel, WORDS_PER_CACHE_LINE):
                    y.prefetch(place)
                    residual.prefetch(place)


def _rounded(code: Code, value: Value) -> Value:
    return (value + ROUNDER).as_("i32").convert("trunc", code.vector("i16"))


def _apply(stages: tuple[Tensor, ...], values: list[Value]) -> list[Value]:
    for stage in stages:
        values = [_combine(row, values) for row in stage.tolist()]
    return values


def _combine(weights: list[float], values: list[Value]) -> Value:
    """A term of weight one comes first, so that each of the others is one multiply-add."""
    used = [pair for pair in zip(weights, values, strict=True) if abs(pair[0]) > NEGLIGIBLE]
    used.sort(key=lambda pair: abs(pair[0] - 1))
    return reduce(add, (value * weight for weight, value in used))
