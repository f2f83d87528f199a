"""The steps of a two-way LSTM. Each direction is a task, so its weights stay with one core."""

from dataclasses import dataclass
from types import SimpleNamespace

from voicebox.nn.kernels.code import Code
from voicebox.nn.kernels.curves import sigmoid, tanh
from voicebox.nn.kernels.product import multiply
from voicebox.nn.kernels.target import Target

GATES = 4
VECTORS = 2  # With the gates, enough sums at once to keep the multipliers busy.


@dataclass(frozen=True)
class RecurrenceKernel:
    """Its arguments come from `FusedLstm.forward`."""

    target: Target
    units: int

    @property
    def group(self) -> int:
        """How many units are made together."""
        return VECTORS * self.target.lanes

    def __call__(self, code: Code, given: SimpleNamespace) -> None:
        is_forward, own = given.task.equals(0), given.task * self.units
        for step in code.range(given.length):
            time = is_forward.choose(step, given.length - step - 1)
            # There is a row of zeros at each end of y.
            before = given.y.at(is_forward.choose(time, time + 2) * (2 * self.units) + own)
            y = given.y.at((time + 1) * (2 * self.units) + own)
            drives = given.drives.at((time * (2 * self.units) + own) * GATES)
            for turn in code.range(self.units, self.group):
                # To and fro, so that a step begins with the weights that are freshest in cache.
                first = (
                    (step % 2).equals(0).choose(turn, code.integer(self.units - self.group) - turn)
                )
                weights = given.words.at((own + first) * (GATES * self.units))
                (sums,) = multiply(code, [before], weights, self.units, GATES * VECTORS)
                for vector in range(VECTORS):
                    unit = first + vector * code.lanes
                    admit, keep, offer, show = (
                        total + drives[unit + gate * self.units]
                        for gate, total in enumerate(sums[vector::VECTORS])
                    )
                    cell = sigmoid(keep) * given.cells[own + unit] + sigmoid(admit) * tanh(offer)
                    given.cells[own + unit], y[unit] = cell, sigmoid(show) * tanh(cell)
