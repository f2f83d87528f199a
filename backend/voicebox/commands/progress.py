import sys
import time
from datetime import timedelta


class ProgressLine:
    """One line that updates itself on a terminal. In a log, a line for each tenth."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._is_terminal = sys.stderr.isatty()
        self._shown = 0
        self._first: tuple[float, float] | None = None

    def show(self, share: float, detail: str) -> None:
        step = int(share * (1000 if self._is_terminal else 10))
        if step > self._shown and share < 1:
            self._shown = step
            line = f"{self._label}: {int(100 * share)}%, {detail}{self._time_left(share)}"
            print(f"\r{line:<70}" if self._is_terminal else f"{line}\n", end="", file=sys.stderr)

    def close(self) -> None:
        if self._is_terminal and self._shown:
            print(f"\r{'':<70}\r", end="", file=sys.stderr)

    def _time_left(self, share: float) -> str:
        """From the pace since the first report, which leaves out loading the model."""
        if self._first is None:
            self._first = time.monotonic(), share
            return ""
        started, done = self._first
        seconds = (time.monotonic() - started) * (1 - share) / (share - done)
        return f", {timedelta(seconds=round(seconds))} left"
