"""A kernel is a Python function that is run once on these stand-ins, which write LLVM's language.

Python's own loops and conditions are therefore unrolled; `Code.range` and `Code.when` are not.
"""

import itertools
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import torch

from voicebox.nn.kernels.target import Target

INTEGER = "i64"
ELEMENTS = {torch.float32: "float", torch.int32: "i32", torch.int16: "i16"}


@dataclass(frozen=True)
class Value:
    """An integer, a truth or a vector."""

    code: "Code"
    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def __add__(self, other: "Operand") -> "Value":
        return self._with(other, "fadd contract" if "float" in self.type else "add")

    def __sub__(self, other: "Operand") -> "Value":
        return self._with(other, "fsub contract" if "float" in self.type else "sub")

    def __mul__(self, other: "Operand") -> "Value":
        return self._with(other, "fmul contract" if "float" in self.type else "mul")

    def __truediv__(self, other: "Operand") -> "Value":
        return self._with(other, "fdiv")

    def __floordiv__(self, other: "Operand") -> "Value":
        return self._with(other, "udiv")

    def __mod__(self, other: "Operand") -> "Value":
        return self._with(other, "urem")

    def __lt__(self, other: "Operand") -> "Value":
        """Integers are compared without their sign, so a negative index is beyond any length."""
        if self.type == INTEGER:
            return self._with(other, "icmp ult", "i1")
        return self._with(other, "fcmp olt", self.code.vector("i1"))

    def equals(self, other: int) -> "Value":
        return self._with(other, "icmp eq", "i1")

    def choose(self, if_true: "Value", if_false: "Operand") -> "Value":
        return self.code.emit(if_true.type, f"select {self}, {if_true}, {if_true.like(if_false)}")

    def convert(self, how: str, type: str) -> "Value":
        return self.code.emit(type, f"{how} {self} to {type}")

    def as_(self, element: str, per_lane: int = 1) -> "Value":
        """The same bits."""
        return self.convert("bitcast", self.code.vector(element, per_lane))

    def like(self, other: "Operand") -> "Value":
        if isinstance(other, Value):
            return other
        return self.code.integer(int(other)) if self.type == INTEGER else self.code.floats(other)

    def _with(self, other: "Operand", operation: str, type: str = "") -> "Value":
        return self.code.emit(type or self.type, f"{operation} {self}, {self.like(other).name}")


Operand = Value | float
Index = Value | int


@dataclass(frozen=True)
class Array:
    """A tensor's memory. Indexing reads or writes the vector that starts at an element."""

    pointer: Value
    element: str

    def at(self, index: Index) -> "Array":
        code = self.pointer.code
        offset = f"getelementptr {self.element}, {self.pointer}, {code.integer(index)}"
        return replace(self, pointer=code.emit("ptr", offset))

    def __getitem__(self, index: Index) -> Value:
        return self.read(self.pointer.code.vector(self.element), index)

    def __setitem__(self, index: Index, value: Value) -> None:
        value.code.lines.append(f"store {value}, {self.at(index).pointer}, align 1")

    def read(self, type: str, index: Index) -> Value:
        return self.pointer.code.emit(type, f"load {type}, {self.at(index).pointer}, align 1")

    def repeated(self, index: Index) -> Value:
        return self.pointer.code.repeat(self.read(self.element, index))

    def prefetch(self, index: Index) -> None:
        """Into the second-level cache. An index past the end is harmless."""
        pointer = self.at(index).pointer
        pointer.code.lines.append(f"call void @llvm.prefetch({pointer}, i32 0, i32 2, i32 1)")


class Variable:
    """What one turn of a `Code.range` hands to the next."""

    def __init__(self, first: Value) -> None:
        self._code, self._type, self._slot = first.code, first.type, first.code.new_name()
        self._code.lines.insert(0, f"{self._slot} = alloca {first.type}")
        self.value = first

    @property
    def value(self) -> Value:
        return self._code.emit(self._type, f"load {self._type}, ptr {self._slot}")

    @value.setter
    def value(self, value: Value) -> None:
        self._code.lines.append(f"store {value}, ptr {self._slot}")


class Code:
    def __init__(self, target: Target) -> None:
        self.target, self.lanes = target, target.lanes
        self.lines: list[str] = []
        self._numbers = itertools.count()

    def new_name(self) -> str:
        return f"%v{next(self._numbers)}"

    def emit(self, type: str, instruction: str) -> Value:
        value = Value(self, type, self.new_name())
        self.lines.append(f"{value.name} = {instruction}")
        return value

    def call(self, intrinsic: str, *arguments: Value, type: str = "") -> Value:
        type = type or arguments[0].type
        return self.emit(type, f"call {type} @llvm.{intrinsic}({', '.join(map(str, arguments))})")

    def vector(self, element: str, per_lane: int = 1) -> str:
        return f"<{self.lanes * per_lane} x {element}>"

    def integer(self, number: Index) -> Value:
        return number if isinstance(number, Value) else Value(self, INTEGER, str(number))

    def floats(self, number: float) -> Value:
        # LLVM wants a float32 written as the double that equals it.
        bits = struct.pack(">d", *struct.unpack("f", struct.pack("f", number))).hex()
        return Value(self, self.vector("float"), f"splat (float 0x{bits})")

    def repeat(self, scalar: Value) -> Value:
        type, firsts = self.vector(scalar.type), f"{self.vector('i32')} zeroinitializer"
        one = self.emit(type, f"insertelement {type} poison, {scalar}, i64 0")
        return self.emit(type, f"shufflevector {one}, {type} poison, {firsts}")

    def every_other(self, pairs: Value, first: int) -> Value:
        type = self.vector("i32")
        places = ", ".join(f"i32 {2 * lane + first}" for lane in range(self.lanes))
        return self.emit(type, f"shufflevector {pairs}, {pairs.type} poison, {type} <{places}>")

    def sum_of_lanes(self, vector: Value) -> Value:
        """In every lane."""
        call = f"call reassoc float @llvm.vector.reduce.fadd(float -0.0, {vector})"
        return self.repeat(self.emit("float", call))

    @contextmanager
    def when(self, truth: Value) -> Iterator[None]:
        inside, after = self.new_name(), self.new_name()
        self.lines += [f"br {truth}, label {inside}, label {after}", f"{inside[1:]}:"]
        yield
        self.lines += [f"br label {after}", f"{after[1:]}:"]

    def range(self, stop: Index, step: int = 1) -> Iterator[Value]:
        """It turns at least once."""
        counter, top, after = Variable(self.integer(0)), self.new_name(), self.new_name()
        self.lines += [f"br label {top}", f"{top[1:]}:"]
        yield (index := counter.value)
        counter.value = following = index + step
        self.lines += [f"br {following < stop}, label {top}, label {after}", f"{after[1:]}:"]
