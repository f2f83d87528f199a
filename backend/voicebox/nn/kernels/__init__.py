"""Loops that torch cannot fuse, written in Python and compiled for this processor by LLVM."""
