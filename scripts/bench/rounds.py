"""Times an engine beside its makers' package. The sides take turns."""

import statistics
import time
from collections.abc import Callable

MAKERS = "makers"
ROUNDS = 3
SETTLE_SECONDS = 0.3

# Takes a length of speech, and gives the time to its first audio if it has any before the end.
Side = Callable[[int], float | None]


def median_times(sides: dict[str, Side], warm_up: int, length: int) -> dict[str, list[float]]:
    """For each side, the seconds to the end and to the first audio."""
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in sides}
    for count in (warm_up, *[length] * ROUNDS):
        for name, side in sides.items():
            time.sleep(SETTLE_SECONDS)
            started, first_audio = time.perf_counter(), side(count)
            elapsed = time.perf_counter() - started
            runs[name].append((elapsed, first_audio or elapsed))
    return {
        name: [statistics.median(column) for column in zip(*times[1:], strict=True)]
        for name, times in runs.items()
    }


def report(title: str, medians: dict[str, list[float]], speech_seconds: float) -> float:
    """Returns the ratio of the first of our sides to the fastest of the makers'."""
    theirs = min(elapsed for name, (elapsed, _) in medians.items() if name.startswith(MAKERS))
    for name, (elapsed, _) in medians.items():
        print(
            f"{title}, {name}: {elapsed:.2f} s, {speech_seconds / elapsed:.2f}x real time, "
            f"{theirs / elapsed:.2f} times the makers'",
            flush=True,
        )
    return next(theirs / time for name, (time, _) in medians.items() if not name.startswith(MAKERS))


def verdict(ratios: list[float], target: float) -> int:
    """Prints one line, and returns the exit code."""
    is_met = min(ratios) >= target
    print("Passed" if is_met else f"FAILED: the default is under {target} times the makers'")
    return int(not is_met)
