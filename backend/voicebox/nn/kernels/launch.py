"""Compiles a kernel at its first use, and runs it on torch's own threads."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Protocol

import llvmlite.binding as llvm
import torch
from torch import Tensor

from voicebox.nn.kernels.code import ELEMENTS, INTEGER, Array, Code, Value
from voicebox.nn.kernels.target import Target

Signature = tuple[tuple[str, torch.dtype | None], ...]

TORCH_LIBRARY = {"win32": "torch_cpu.dll", "darwin": "libtorch_cpu.dylib"}.get(
    sys.platform, "libtorch_cpu.so"
)


class Kernel(Protocol):
    """Equal kernels share their machine code."""

    @property
    def target(self) -> Target: ...

    def __hash__(self) -> int: ...

    def __call__(self, code: Code, given: SimpleNamespace) -> None:
        """Writes one task. It is given the launch's arguments, with `task` and `thread`."""


def launch(kernel: Kernel, **arguments: Tensor | int) -> None:
    """Does `tasks` tasks. Nothing checks a kernel's indices, so the caller must check sizes."""
    signature: list[tuple[str, torch.dtype | None]] = []
    words = [0]  # The first word counts the tasks that have been taken.
    for name, value in arguments.items():
        if isinstance(value, int):
            signature.append((name, None))
            words.append(value)
        elif value.is_cpu and value.is_contiguous():
            signature.append((name, value.dtype))
            words.append(value.data_ptr())
        else:
            raise ValueError(f"{name} is not a contiguous tensor on the CPU")
    _, address = _compiled(kernel, tuple(signature))
    context = (ctypes.c_int64 * len(words))(*words)
    if _parallel_for()(0, torch.get_num_threads(), 1, address, context):
        raise RuntimeError("torch could not start its threads")


def source_of(kernel: Kernel, signature: Signature) -> str:
    """Each thread takes the next task until none is left, so a slow core holds nobody up."""
    code = Code(kernel.target)
    context = Array(Value(code, "ptr", "%context"), INTEGER)
    given = SimpleNamespace(thread=Value(code, INTEGER, "%thread"))
    for place, (name, dtype) in enumerate(signature, 1):
        word = context.read("ptr" if dtype else INTEGER, place)
        setattr(given, name, Array(word, ELEMENTS[dtype]) if dtype else word)
    code.lines += ["br label %next", "next:"]
    given.task = code.emit(INTEGER, "atomicrmw add ptr %context, i64 1 monotonic")
    with code.when(given.task < given.tasks):
        kernel(code, given)
        code.lines += ["br label %next", "unreached:"]
    header = "define void @kernel(i64 %thread, i64 %end, ptr %context) nounwind {"
    return "\n".join([header, *code.lines, "ret void", "}"])


@cache
def _compiled(kernel: Kernel, signature: Signature) -> tuple[object, int]:
    """What owns the machine code, and its address."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        kernel.target.processor, kernel.target.features, opt=1, jit=True
    )
    module = llvm.parse_assembly(source_of(kernel, signature))
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()  # It puts variables in registers. The rest is written as it should run.
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine, engine.get_function_address("kernel")


@cache
def _parallel_for() -> Callable[..., int]:
    """From torch's stable C interface."""
    library = Path(torch.__file__).with_name("lib") / TORCH_LIBRARY
    function = ctypes.CDLL(str(library))["torch_parallel_for"]
    function.argtypes = [*[ctypes.c_int64] * 3, *[ctypes.c_void_p] * 2]
    return function
