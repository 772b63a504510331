"""The interpreter's buffers, which raise on accesses that a device would silently get wrong."""

import numpy as np

from ferrule.dtypes import NumPyArray

_NOBODY, _SEVERAL = -1, -2


class AccessError(Exception):
    """An invalid access by a kernel. The interpreter adds the statement to the message."""


class _Accesses:
    """Detects races by recording which agent (thread or workgroup) accesses each element."""

    def __init__(self, size: int, agents: str) -> None:
        self.agents = agents
        self.reader, self.writer = np.full((2, size), _NOBODY, np.int32)
        self.is_used = False

    def _others(self, record: NumPyArray, agent: int) -> NumPyArray:
        return np.asarray((record != _NOBODY) & (record != agent))

    def read_one(self, place: int, agent: int) -> None:
        """Records a read of a single element, much faster than `read`."""
        if self.writer[place] not in (_NOBODY, agent):
            raise AccessError(f"reads what another {self.agents} writes")
        self.reader[place] = agent if self.reader[place] in (_NOBODY, agent) else _SEVERAL

    def read(self, place: slice, agent: int) -> None:
        self.is_used = True
        if place.stop - place.start == 1:
            self.read_one(place.start, agent)
            return
        if self._others(self.writer[place], agent).any():
            raise AccessError(f"reads what another {self.agents} writes")
        self.reader[place] = np.where(self._others(self.reader[place], agent), _SEVERAL, agent)

    def write(self, place: slice, agent: int, is_changed: NumPyArray) -> None:
        """Records a write. Two agents that write the same bits do not race."""
        self.is_used = True
        if {*self.reader[place].tolist(), *self.writer[place].tolist()} <= {_NOBODY, agent}:
            self.writer[place] = agent
            return
        if self._others(self.reader[place], agent).any():
            raise AccessError(f"writes what another {self.agents} reads")
        if ((shared := self._others(self.writer[place], agent)) & is_changed).any():
            raise AccessError(f"writes what another {self.agents} has written otherwise")
        self.writer[place] = np.where(shared, _SEVERAL, agent)


class CheckedMemory:
    def __init__(self, values: NumPyArray, is_given: bool, groups: int, threads: int) -> None:
        """`groups` workgroups of `threads` threads share it. If `is_given`, it is read-only."""
        self.values, self.is_given = values, is_given
        self.is_written = np.full(values.size, is_given)
        self._by_threads = (
            _Accesses(values.size, "thread") if threads > 1 and not is_given else None
        )
        is_shared = groups > 1 and not is_given
        self._by_groups = _Accesses(values.size, "workgroup") if is_shared else None

    def synchronize(self) -> None:
        """Forgets the threads' accesses. Called at each barrier and as a workgroup starts."""
        if self._by_threads and self._by_threads.is_used:
            self._by_threads = _Accesses(self.values.size, "thread")

    def _place(self, start: int, count: int) -> slice:
        if not 0 <= start <= self.values.size - count:
            raise AccessError(f"reaches {start} to {start + count}, outside {self.values.size}")
        return slice(start, start + count)

    def load(self, start: int, count: int, group: int, thread: int) -> NumPyArray:
        place = self._place(start, count)
        if self.is_given:
            return self.values[place]
        if np.count_nonzero(self.is_written[place]) < count:
            raise AccessError(f"reads unwritten memory at {start}")
        for accesses, agent in ((self._by_groups, group), (self._by_threads, thread)):
            if accesses:
                accesses.read(place, agent)
        return self.values[place].copy()

    def store(self, start: int, values: NumPyArray, group: int, thread: int) -> None:
        place = self._place(start, values.size)
        for accesses, agent in ((self._by_groups, group), (self._by_threads, thread)):
            if accesses:
                bits = f"u{values.itemsize}"
                accesses.write(place, agent, self.values[place].view(bits) != values.view(bits))
        self.values[place], self.is_written[place] = values, True


class Scratch:
    """Checks that the parts of the scratch buffer that workgroups use do not overlap."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._claims: list[tuple[int, int]] = []

    def claim(self, start: int, size: int) -> None:
        stop = start + size
        if start < 0 or stop > self._size or any(a < stop and start < b for a, b in self._claims):
            raise AccessError(f"uses the bytes {start} to {stop} of scratch, which are not its own")
        self._claims.append((start, stop))
