"""Finds which tensors a network asks for, and invents them."""

import math
import zlib

import numpy as np
import torch
from safetensors.torch import save_file

from voicebox.nn.device import open_device
from voicebox.nn.placement import Placement


class Inventory(dict):
    """A source of weights on the meta device, which notes each name and shape."""

    def read(self, name, shape, lazily):
        self[name] = shape
        return torch.empty(shape, device="meta")

    def skip(self, name, shape):
        self[name] = shape


class Invented:
    """A source of weights that has whatever is asked for."""

    def read(self, name, shape, lazily):
        return invent(name, shape)


def on_processor():
    return Placement(open_device("cpu"), lambda: None)


def invent(name, shape):
    """Every number is random, at a size that keeps the signal's through a layer."""
    if name.endswith("num_batches_tracked"):
        return torch.tensor(1)
    if name.endswith("_precomputed_mask"):
        return torch.ones(shape, dtype=torch.bool)
    random = np.random.default_rng(zlib.crc32(name.encode()))
    noise = torch.as_tensor(random.standard_normal(shape, np.float32))
    if len(shape) > 1:
        return noise if "embed" in name else noise.div_(math.sqrt(math.prod(shape[1:])))
    is_gain = name.endswith(("weight", "scale", "gamma", "usage", "running_var"))
    return noise / 10 + is_gain


def invent_all(inventory, dtype, adjust):
    tensors = ((name, adjust(name, invent(name, shape))) for name, shape in inventory.items())
    return {name: t.to(dtype) if t.is_floating_point() else t for name, t in tensors}


def write_checkpoint(path, inventory, dtype, adjust, metadata=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".safetensors":
        save_file(invent_all(inventory, dtype, adjust), path, metadata)
    else:
        torch.save(invent_all(inventory, dtype, adjust), path)


def near_one(tensor):
    """For Snake's frequencies and the lengths of weight norm, which `invent` centres on 0."""
    return 1 + tensor / tensor.abs().max() / 3
