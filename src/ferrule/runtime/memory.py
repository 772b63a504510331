"""Decides how long freed CPU buffers are kept for reuse.

IREE's caching allocator saves a repeated call from faulting in fresh pages. But it reuses a buffer
only for the very same size, and keeps the others until it is told to trim.
"""

import time
from typing import Any

#: Functions that take turns may keep this many times what the largest of them allocates,
TURNS_KEPT = 4
#: and this much more.
SPARE_BYTES = 2**24
#: The first call after this long empties the cache.
SECONDS_KEPT = 10


class BufferCache:
    """A turn is a run of calls of one function at one size. Only its first call needs new sizes."""

    def __init__(self) -> None:
        self.allocators: list[Any] = []
        #: Stands for the function and sizes whose turn it is.
        self.turn: object = None
        self.empty()

    def held(self) -> int:
        """The bytes that are in use or in the cache."""
        total = 0
        for allocator in self.allocators:
            counts = allocator.statistics
            total += counts["device_bytes_allocated"] - counts["device_bytes_freed"]
        return total

    def empty(self) -> None:
        for allocator in self.allocators:
            allocator.trim()
        self._least = self._latest = self.held()
        self._largest_growth = 0
        self.deadline = time.monotonic() + SECONDS_KEPT

    def start_turn(self, turn: object) -> None:
        self.turn, held = turn, self.held()
        if held != self._latest:
            self._largest_growth = max(self._largest_growth, held - self._latest)
            self._least, self._latest = min(self._least, held), held
            if held - self._least > TURNS_KEPT * self._largest_growth + SPARE_BYTES:
                self.empty()


cache = BufferCache()
