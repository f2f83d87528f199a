"""A tally of comparisons with a reference, which any engine's parity check can use."""

from collections.abc import Sequence

import torch
from torch import Tensor

TOLERANCE = 1e-4


class Comparisons:
    def __init__(self) -> None:
        self.subject = ""
        self._count = 0
        self._failures: list[str] = []

    def equal(
        self, name: str, ours: Tensor | Sequence[int], theirs: Tensor | Sequence[int]
    ) -> None:
        ours, theirs = torch.as_tensor(ours), torch.as_tensor(theirs)
        if self._is_comparable(name, ours, theirs):
            wrong = int((ours != theirs).sum())
            self.note(name, not wrong, f"{wrong} of {theirs.numel()} differ")

    def close(self, name: str, ours: Tensor, theirs: Tensor) -> None:
        """Within the tolerance, which grows with values that are larger than samples are."""
        if self._is_comparable(name, ours, theirs):
            error, peak = float((ours - theirs).abs().max()), float(theirs.abs().max())
            is_close = peak > 0 and error <= TOLERANCE * max(1, peak)
            self.note(name, is_close, f"off by {error:.1e} at a peak of {peak:.2g}")

    def note(self, name: str, passed: bool, detail: str) -> None:
        print(f"{'ok  ' if passed else 'FAIL'} {self.subject}: {name}: {detail}", flush=True)
        self._count += 1
        if not passed:
            self._failures.append(f"{self.subject}: {name}")

    def conclude(self, title: str) -> int:
        """Prints one line, and returns the exit code."""
        first = f"; the first to differ is {self._failures[0]}" if self._failures else ""
        print(f"{title}: {self._count - len(self._failures)} of {self._count} agree{first}")
        return int(bool(self._failures) or not self._count)

    def _is_comparable(self, name: str, ours: Tensor, theirs: Tensor) -> bool:
        if ours.shape != theirs.shape or not theirs.numel():
            self.note(name, False, f"shaped {tuple(ours.shape)} against {tuple(theirs.shape)}")
            return False
        return True
