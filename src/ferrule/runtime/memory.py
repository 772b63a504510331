"""Decides how long freed CPU buffers are kept for reuse.

IREE's caching allocator saves a repeated call from faulting in fresh pages. But it reuses a buffer
only for the very same size, and keeps the others until it is told to trim.
"""

from time import monotonic
from typing import Any

#: Functions that are called alternately may keep this many times the largest one's allocations,
TURNS_KEPT = 4
#: plus this many bytes.
SPARE_BYTES = 2**24
#: The first call after this many seconds empties the cache.
SECONDS_KEPT = 10
#: Query the allocators at most this often per function: it slows small calls, which allocate
#: little.
_SECONDS_UNWATCHED = 0.001


class BufferCache:
    """Trims the allocators' caches. A "turn" is a short run of calls of one function at one size.

    A turn's first call needs buffers of new sizes. So may later calls, if sizes depend on data.
    """

    def __init__(self) -> None:
        self.allocators: list[Any] = []
        #: A token for the function and sizes whose turn it is.
        self.turn: object = None
        self.turn_ends = 0.0
        self.empty()

    def held(self) -> int:
        """Returns the bytes that are in use or in the cache."""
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
        self.deadline = monotonic() + SECONDS_KEPT

    def start_turn(self, turn: object) -> None:
        now, held = monotonic(), self.held()
        self.turn, self.turn_ends = turn, now + _SECONDS_UNWATCHED
        if now > self.deadline:
            self.empty()
        elif held != self._latest:
            self._largest_growth = max(self._largest_growth, held - self._latest)
            self._least, self._latest = min(self._least, held), held
            if held - self._least > TURNS_KEPT * self._largest_growth + SPARE_BYTES:
                self.empty()


cache = BufferCache()
