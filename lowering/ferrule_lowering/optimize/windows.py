"""Combines the strided accesses of a loop's successive steps into one block read or write."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Shape, Size
from ferrule.ir import Primitive, Var
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice, takes_single_indices
from ferrule.ops.indexing import COMBINERS, Gather, Scatter
from ferrule.ops.pointwise import add
from ferrule.ops.shape import Reverse, move_axis, reshape, size_value
from ferrule.ops.slicing import Slice, span


class Window(NamedTuple):
    """An access to one index of `axis` per step. `places` are always the first step's indices."""

    axis: int
    stride: int
    steps: Size

    def _block(self, x: Var, part: Shape, places: Sequence[Var]) -> tuple[list[Var], list[Size]]:
        """Returns the block's start and shape. One step's `part` may omit leading unit axes."""
        corner = [*places, *[size_value(0)] * (x.ndim - len(places))]
        shape: list[Size] = [*[1] * (x.ndim - len(part)), *part]
        shape[self.axis] = self.steps
        if self.stride < 0:
            corner[self.axis] = add(corner[self.axis], size_value((self.steps - 1) * self.stride))
        return corner, shape

    def _in_order(self, block: Var) -> Var:
        return Reverse((self.axis,))(block) if self.stride < 0 else block

    def read(self, x: Var, part: Shape, places: Sequence[Var]) -> Var:
        corner, shape = self._block(x, part, places)
        steps = tuple(abs(self.stride) if n == self.axis else 1 for n in range(x.ndim))
        whole = _block_of(x, tuple(map(span, shape, steps)), corner)
        block = self._in_order(Slice((0,) * x.ndim, tuple(shape), steps)(whole))
        return reshape(move_axis(block, self.axis, 0), (self.steps, *part))

    def write(self, primitive: Primitive, x: Var, new: Var, places: Sequence[Var]) -> Var:
        """Writes the updates of all steps as one block. The stride must be 1 or -1."""
        corner, shape = self._block(x, new.shape[1:], places)
        rows = reshape(new, (self.steps, *shape[: self.axis], *shape[self.axis + 1 :]))
        block = self._in_order(move_axis(rows, 0, self.axis))
        if isinstance(primitive, Scatter) and primitive.kind != "set":
            block = COMBINERS[primitive.kind](_block_of(x, block.shape, corner), block)
        if count := _single_indices(x, block.shape):
            return Scatter("set")(x, reshape(block, x.shape[count:]), *corner[:count])
        return DynamicUpdateSlice()(x, block, *corner)


def _single_indices(x: Var, shape: Shape) -> int:
    """Returns how many leading scalar indices select the block, or 0 if it needs a slice.

    An access by scalar indices is preferred because an outer loop can vectorize it in turn.
    """
    ones = itertools.takewhile(lambda size: dims.same(size, 1), shape)
    return len(list(ones)) * takes_single_indices(x.shape, shape)


def _block_of(x: Var, shape: Shape, corner: Sequence[Var]) -> Var:
    count = _single_indices(x, shape)
    return (
        reshape(Gather()(x, *corner[:count]), shape) if count else DynamicSlice(shape)(x, *corner)
    )
