"""Keeps a worker's memory level over a long text, at little cost in speed."""

import ctypes
import platform

SETTINGS = {
    # By default glibc hands each large tensor back to the kernel, and faults the next one in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**28),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    # oneDNN and torch each keep a kernel for 1,024 shapes, and every chunk brings new ones.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "256",
    "LRU_CACHE_CAPACITY": "256",
}
# Faulting the memory in again slows the next chunk by a tenth.
RELEASE_AFTER_WORK_SECONDS = 20


def release_free_memory() -> None:
    """Those kernels are scattered through the heap, and would pin the space between them."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
