"""Finds which tensors a network asks for, and invents them."""

import math
import zlib

import numpy as np
import torch
from safetensors.torch import save_file


class Inventory(dict):
    """A source of weights on the meta device, which notes each name and shape."""

    def read(self, name, shape, lazily):
        self[name] = shape
        return torch.empty(shape, device="meta")


class Invented:
    """A source of weights that has whatever is asked for."""

    def read(self, name, shape, lazily):
        return invent(name, shape)


def invent(name, shape):
    """Every number is random, at a size that keeps the signal's through a layer."""
    if not shape:
        return torch.tensor(1)
    random = np.random.default_rng(zlib.crc32(name.encode()))
    noise = torch.from_numpy(random.standard_normal(shape, np.float32))
    if len(shape) > 1:
        return noise if "embed" in name else noise.div_(math.sqrt(math.prod(shape[1:])))
    is_gain = name.endswith(("weight", "scale", "gamma", "usage", "running_var"))
    return noise / 10 + is_gain


def write_checkpoint(path, inventory, dtype, adjust, metadata=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    tensors = {
        name: adjust(name, invent(name, shape)).to(dtype if shape else torch.int64)
        for name, shape in inventory.items()
    }
    if path.suffix == ".pt":
        torch.save(tensors, path)
    else:
        save_file(tensors, path, metadata)
