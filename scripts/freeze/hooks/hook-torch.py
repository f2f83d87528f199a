"""Replaces the stock hook, which collects all of torch: its compiler, tests and tools too."""

from PyInstaller.utils.hooks import (
    PY_DYLIB_PATTERNS,
    collect_data_files,
    collect_dynamic_libs,
    is_package,
)

# torch reads some of its own source while it is imported.
module_collection_mode = "pyz+py"
datas = collect_data_files("torch", includes=["bin/torch_shm_manager"])
binaries = [
    (source, folder)
    for source, folder in collect_dynamic_libs("torch", None, [*PY_DYLIB_PATTERNS, "*.so.*"])
    if "_test." not in source
]
# What a GPU build opens by name: NVIDIA's libraries on Linux, and the kernels of AMD's.
if is_package("nvidia"):
    binaries += collect_dynamic_libs("nvidia", None, ["*.so", "*.so.*"])
datas += collect_data_files(
    "torch", includes=["lib/*/**", "share/miopen/**"], excludes=["lib/libshm*/**"]
)
