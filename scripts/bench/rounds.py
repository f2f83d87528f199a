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
