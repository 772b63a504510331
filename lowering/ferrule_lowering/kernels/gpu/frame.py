"""A GPU kernel's frame: how its threads divide the work, and how its memory is allocated."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.dtypes import DType
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.narrowing import without_long_integers
from ferrule_lowering.codegen.opacity import with_opaque_values
from ferrule_lowering.codegen.synchronization import with_barriers
from ferrule_lowering.codegen.widening import with_wide_accesses
from ferrule_lowering.kernels.arrays import Memory, row_major
from ferrule_lowering.kernels.blocking import shares
from ferrule_lowering.kernels.cooperation import Cooperative
from ferrule_lowering.kernels.frame import Frame

#: The limits that Vulkan guarantees: threads per workgroup, and workgroups along one axis.
THREADS, MOST_GROUPS = 128, 65535
#: Each thread computes its own copy of an array of up to this many elements, with no barrier.
MOST_PRIVATE = 8
#: The bytes of workgroup memory that are reserved for the partial results of reductions.
_FOR_REDUCTIONS = 12 * THREADS


class Team(Enum):
    """The threads that run one loop nest together."""

    THREAD = auto()
    WORKGROUP = auto()
    #: All threads of the kernel. They cannot synchronize, so no array is kept between loop nests.
    GRID = auto()


class ThreadFrame(Frame):
    """A frame that launches as many workgroups as its work can use, and at most `groups`."""

    def __init__(self, name: str, code: Cooperative, team: Team, threads: int, groups: int) -> None:
        super().__init__(name, code.machine, groups, code)
        self.team, self.threads = team, threads
        self._parts = 1
        self._room = code.machine.workgroup_bytes

    def finished(self) -> ir.Kernel:
        code, groups = self.code, self._parts
        count = groups if isinstance(groups, int) else self.sizes.parameter(groups)
        kernel = code.finished(self.name, count, self.threads)
        has_barriers = self.team is not Team.THREAD
        body = with_barriers(kernel.body) if has_barriers else _unmarked(kernel.body)
        kernel = replace(kernel, body=body)
        if code.machine.is_spirv:
            kernel = without_long_integers(code, kernel)
            kernel = replace(kernel, body=with_opaque_values(code, kernel.body))
        return replace(kernel, body=with_wide_accesses(code, kernel.body))

    def bound_dtype(self, dtype: DType) -> DType:
        return _stored(dtype) if self.code.machine.wide_booleans else super().bound_dtype(dtype)

    def side_by_side(self, writers: Iterable[Callable[[], None]]) -> None:
        """Runs each writer's code on its own range of workgroups, whose count must be static."""
        code, group, first = self.code, self.code.group, 0
        for write in writers:
            code.group, self._parts = group - first, 1
            with code.within([]) as body:
                write()
            code.append(ir.If(code.test("within", code.group, int(self._parts)), body))
            first += int(self._parts)
            for region in list(self.lent):
                self.take_back(region)
        self._parts = first

    def start_groups(self, count: Size) -> None:
        """Makes the kernel launch at least `count` workgroups."""
        self._parts = dims.maximum(self._parts, count)

    def _over(
        self, first: Index, count: Extent, stride: int, visit: Callable[[Index], None]
    ) -> None:
        code, most = self.code, dims.bounds(self.sizes.meaning(count))[1]
        if most > stride:
            code.loop(first, count, stride, lambda number, _: visit(number))
        elif most:
            with code.when(code.test("within", first, count)):
                visit(first)

    def _over_grid(self, count: Extent, per_group: int, visit: Callable[[Index], None]) -> None:
        self.start_groups(dims.minimum(shares(self.sizes.meaning(count), per_group), self.groups))
        first = self.code.group * per_group + (self.code.thread if per_group > 1 else 0)
        self._over(first, count, self.groups * per_group, visit)

    def each_task(self, count: Size, visit: Callable[[Index], None]) -> None:
        """Gives each task to one thread or to one workgroup, depending on `team`."""
        self._over_grid(self.sizes.extent(count), self.threads ** (self.team is Team.THREAD), visit)

    def claimed_tasks(self, count: Size) -> Callable[[Callable[[Index], None]], object]:
        return partial(self.each_task, count)

    def by_threads(self, count: Extent, visit: Callable[[Index], None]) -> None:
        """Divides `range(count)` among the team. Adjacent threads get adjacent numbers."""
        with self.code.in_parallel():
            if self.team is Team.GRID:
                self._over_grid(count, self.threads, visit)
            elif self.team is Team.THREAD:
                self.code.in_blocks(count, 1, lambda number, *_: visit(number), unroll=True)
            else:
                self._over(self.code.thread, count, self.threads, visit)

    def by_workgroups(self, count: Extent, visit: Callable[[Index], None]) -> None:
        """Visits each of `range(count)` with all the threads of one workgroup."""
        if self.team is Team.GRID:
            self._over_grid(count, 1, visit)
        elif count == 1:
            visit(Index())
        else:
            self.code.loop(0, count, 1, lambda number, _: visit(number))

    def quotient(self, extent: Extent, divisor: Size, *, rounds_up: bool = True) -> Extent:
        """Divides `extent`, and keeps a symbolic size for the result to size grids and memory."""
        code, size, by = self.code, self.sizes.meaning(extent), self.sizes.extent(divisor)
        extra = (divisor - 1) * rounds_up
        if self.team is Team.GRID or (isinstance(extent, int) and isinstance(by, int)):
            return self.sizes.extent((size + extra) // divisor)
        found = code.on_indices("divide", extent + self.sizes.extent(extra), by)
        return self.sizes.at_most(found, (size + extra) // divisor)

    def allocate(
        self, shape: Sequence[Extent], dtype: DType, *, dense: bool = False, on_stack: bool = False
    ) -> Memory:
        most = dims.bounds(dims.product(map(self.sizes.capacity, shape)))[1]
        if on_stack or self.team is not Team.WORKGROUP or most <= MOST_PRIVATE:
            buffer = self.code.buffer("stack", _stored(dtype), max(int(most), 1))
            return Memory(
                tuple(shape), dtype, buffer, Index(), row_major(shape), frozenset([object()])
            )
        return self.shared(shape, dtype, _FOR_REDUCTIONS)

    def allocate_padded(self, shape: Sequence[Extent], dtype: DType) -> Memory:
        return self.allocate(shape, dtype)

    def shared(self, shape: Sequence[Extent], dtype: DType, spared_bytes: int = 0) -> Memory:
        """Allocates in workgroup memory if it has room, and otherwise in the scratch buffer."""
        count, stored = dims.product(map(self.sizes.capacity, shape)), _stored(dtype)
        lines, region = shares(count * stored.itemsize, ir.ALIGNMENT), object()
        most = dims.bounds(lines)[1] * ir.ALIGNMENT
        size = int(min(most, 2**20)) // stored.itemsize
        if free := [x for x in self._free[stored, size] if x.space == "workgroup"]:
            self._free[stored, size].remove(buffer := free[-1])
        elif most <= self._room - spared_bytes:
            self._room -= int(most)
            buffer = self.code.buffer("workgroup", stored, size)
        else:
            buffer = self._scratch(stored, lines)
        self.lent[region] = buffer
        return Memory(tuple(shape), dtype, buffer, Index(), row_major(shape), frozenset([region]))

    def give_back(self, *arrays: Memory) -> None:
        for x in arrays:
            self.take_back(*x.regions)


def _stored(dtype: DType) -> DType:
    """Returns the storage dtype. Booleans take 32 bits, as not every device has 8-bit types."""
    return np.dtype(np.uint32) if dtype == dtypes.BOOL else dtype


def _unmarked(block: ir.Block) -> ir.Block:
    parts = (
        _unmarked(each.body) if isinstance(each, ir.Parallel) else [ir.map_blocks(each, _unmarked)]
        for each in block
    )
    return [each for part in parts for each in part]
