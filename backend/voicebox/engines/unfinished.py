"""Work that goes on a slice at a time, between other requests."""

import threading
from typing import Generic, TypeVar

Work = TypeVar("Work")

# Longer than a slice waits for its turn, and a caller that timed out can ask again and go on.
PATIENCE_SECONDS = 300


class Unfinished(Generic[Work]):
    """Holds one piece of work, which may take much memory, until nobody seems to want it."""

    def __init__(self) -> None:
        self._held: list[tuple[object, Work]] = []
        self._expiry: threading.Timer | None = None

    def holds(self, request: object) -> bool:
        return any(own == request for own, _ in self._held.copy())

    def take(self, request: object) -> Work | None:
        """The work on any other request is dropped."""
        held = self._held.copy()
        self._held.clear()
        if self._expiry:
            self._expiry.cancel()
        return next((work for own, work in held if own == request), None)

    def put(self, request: object, work: Work) -> None:
        # A list of its own, so that a timer that is cancelled too late cannot drop later work.
        self._held = [(request, work)]
        self._expiry = threading.Timer(PATIENCE_SECONDS, self._held.clear)
        self._expiry.daemon = True
        self._expiry.start()
