"""A GPU's rules on the processor: a set size, no mixing with tensors elsewhere, and graphs."""

import weakref

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

from voicebox.nn.device import Device

READS_VALUES = {"item", "tolist", "cpu", "__int__", "__float__", "__bool__", "__index__"}


class OnDevice(Tensor):
    tape = None  # The calls so far, during a capture.

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        name, kwargs, tape = function.__name__, kwargs or {}, OnDevice.tape
        for value in tree_leaves((args, kwargs)):
            assert type(value) is not Tensor, f"{name} touched a tensor that is not on the device"
        assert name != "numpy" and not (tape is not None and name in READS_VALUES), name
        result = super().__torch_function__(function, types, args, kwargs)
        if tape is not None:
            tape.append((function, (args, kwargs), result))
        if name == "cpu":
            with torch._C.DisableTorchFunctionSubclass():
                return result.as_subclass(Tensor).clone()
        return result


class SimulatedDevice(Device):
    """Only what is `put` counts against its size. Like a real one, it says when it is full."""

    has_bfloat16 = has_graphs = True

    def __init__(self, size, working_bytes):
        self.name, self.size, self._working_bytes = "simulated", size, working_bytes
        self.used = self.replays = self.refusals = 0

    def put(self, tensor):
        assert OnDevice.tape is None, "A graph cannot hold a copy from the processor"
        assert type(tensor) is Tensor, "It is on the device already"
        if self.used + tensor.nbytes > self.size:
            self.refusals += 1
            raise torch.OutOfMemoryError
        placed = tensor.clone().as_subclass(OnDevice)
        self.used += tensor.nbytes
        weakref.finalize(placed, self._free, tensor.nbytes)
        return placed

    def room_for_weights(self):
        return max(0, self.size - self.used - self._working_bytes)

    def release_unused(self):
        pass

    def capture(self, step):
        """A replay repeats the recorded calls and runs none of the step's Python."""
        step()
        tape = OnDevice.tape = []
        try:
            results = step()
        finally:
            OnDevice.tape = None

        def replay():
            self.replays += 1
            fresh = {}
            for function, arguments, recorded in tape:
                args, kwargs = tree_map(lambda value: fresh.get(id(value), value), arguments)
                pairs = zip(
                    tree_leaves(recorded), tree_leaves(function(*args, **kwargs)), strict=True
                )
                fresh.update({id(old): new for old, new in pairs if isinstance(old, Tensor)})
            return tuple(result.copy_(fresh[id(result)]) for result in results)

        return replay

    def _free(self, size):
        self.used -= size
