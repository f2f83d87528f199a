"""Keeps a worker's memory level over a long text, at little cost in speed."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

HEAP_BLOCK_BYTES, HEAP_BLOCK_BYTES_WHILE_LOADING = 2**28, 2**22
M_MMAP_THRESHOLD = -3
SETTINGS = {
    # By default glibc hands each large tensor back to the kernel, and faults the next one in again.
    "MALLOC_MMAP_THRESHOLD_": str(HEAP_BLOCK_BYTES),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    # Its small-block caches would keep slivers beside aligned tensors, which split the free space.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0",
    # oneDNN and torch each keep a kernel for 1,024 shapes, and every chunk brings new ones.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64",
    "LRU_CACHE_CAPACITY": "64",
    # NumPy's own threads would spin after its few small products, on the cores that a model needs.
    "OPENBLAS_NUM_THREADS": "1",
}
# What is released must be faulted in again, so a busy worker seldom does it.
ALLOWED_GROWTH_BYTES = 2**30
WORK_BETWEEN_RELEASES_SECONDS = 20
# Longer than the wait between the chunks of one text.
IDLE_SECONDS = 1


@contextmanager
def loading() -> Iterator[None]:
    """In the heap, the copies made while packing a large model leave gigabytes of holes."""
    _call_glibc("mallopt", M_MMAP_THRESHOLD, HEAP_BLOCK_BYTES_WHILE_LOADING)
    try:
        yield
    finally:
        _call_glibc("mallopt", M_MMAP_THRESHOLD, HEAP_BLOCK_BYTES)


def _call_glibc(function: str, *arguments: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None)[function](*arguments)


class HeapKeeper:
    """Cached kernels lie scattered through the heap, and pin the free space between them."""

    def __init__(self) -> None:
        self._resident_at_first: int | None = None
        self._worked = 0.0

    def after_work(self, seconds: float) -> None:
        self._worked += seconds
        if self._growth() > ALLOWED_GROWTH_BYTES and self._worked > WORK_BETWEEN_RELEASES_SECONDS:
            self.release()

    def release(self) -> None:
        self._worked = 0
        _call_glibc("malloc_trim", 0)

    def _growth(self) -> int:
        resident: int = psutil.Process().memory_info().rss
        self._resident_at_first = self._resident_at_first or resident
        return resident - self._resident_at_first
