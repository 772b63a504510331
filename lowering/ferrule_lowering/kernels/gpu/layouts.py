"""Finds a loop nest's access pattern, so that its threads' accesses can be coalesced."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Extents, Index, product, simplest
from ferrule_lowering.kernels.arrays import Array, Reader
from ferrule_lowering.kernels.computed_views import unraveled


class Probe(NamedTuple):
    """A summary of the code that computes one element."""

    #: The strides along each axis: of every index in the code, and of its non-stack loads.
    indices: list[Extents]
    loads: list[Extents]
    #: The number of statements.
    length: int

    def contiguous_axis(self, code: Code, shape: Extents) -> int | None:
        """Returns the contiguous axis of the largest array that is read, or None."""

        def footprint(strides: Extents) -> int:
            return math.prod(
                code.typical(n) for n, step in zip(shape, strides, strict=True) if step
            )

        largest = max(self.loads, key=footprint, default=())
        axes = (a for a, step in enumerate(largest) if step in (1, -1) and shape[a] != 1)
        return max(axes, default=None)


def probe(code: Code, arrays: Sequence[Array]) -> Probe:
    variables = [code.new_variable() for _ in arrays[0].shape]
    with code.within([]) as block:
        reader = Reader(code)
        for x in arrays:
            reader.read(x, tuple(map(Index.variable, variables)), 1)
    statements = list(ir.walk(block))
    indices = (x for each in statements for x in vars(each).values() if isinstance(x, Index))
    loads = (x.index for x in statements if isinstance(x, ir.Load) and x.buffer.space != "stack")

    def strides(index: Index) -> Extents:
        return tuple(map(index.factor_of, variables))

    return Probe(list(set(map(strides, indices))), list(map(strides, loads)), len(statements))


class Numbering:
    """A flat numbering of some axes, collapsing those that every access walks as a single axis."""

    def __init__(
        self, shape: Extents, axes: Sequence[int], strides: Sequence[Extents] | None
    ) -> None:
        self.axes, self.runs = axes, dict[int, Extent]()
        for axis in (each for each in axes if shape[each] != 1):
            size, outer = shape[axis], next(reversed(self.runs), None)
            if (
                outer is not None
                and strides
                and all(x[outer] == simplest(x[axis] * size) for x in strides)
            ):
                size = product([size, self.runs.pop(outer)])
            self.runs[axis] = size
        self.count = product(self.runs.values())

    def indices(self, code: Code, number: Index, run: int = 1) -> dict[int, Index]:
        """Returns the indices of flat element `number * run`. `run` divides the innermost axis."""
        sizes = list(self.runs.values())
        if run > 1 and isinstance(sizes[-1], int):
            sizes[-1] //= run
        found = dict(zip(self.runs, unraveled(code, number, sizes), strict=True))
        if run > 1:
            found[self.innermost] *= run
        return {axis: found.get(axis, Index()) for axis in self.axes}

    @property
    def innermost(self) -> int:
        return next(reversed(self.runs))
