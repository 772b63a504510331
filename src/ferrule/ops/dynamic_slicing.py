"""Reads and writes a block whose start indices are known only at run time.

The starts are int64 scalars, one per axis. As in StableHLO, they are clamped so that the block lies
inside the array. NumPy instead shortens the slice, which `ferrule.numpy` implements on top.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Shape, Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operand, Operation, Tangent
from ferrule.ops.indexing import Gather, Scatter, clamp
from ferrule.ops.pointwise import add
from ferrule.ops.shape import (
    DimensionSize,
    broadcast,
    instantiate,
    iota,
    known_value,
    size_value,
    with_lanes,
    zeros,
)
from ferrule.ops.slicing import Slice, UpdateSlice
from ferrule.spec import Spec
from ferrule.trace.builder import producer


@dataclass(frozen=True)
class DynamicSlice(Operation):
    sizes: Shape

    def infer(self, x: Spec, *starts: Spec) -> Spec:
        _check_starts(self.name, x, self.sizes, starts)
        return Spec(self.sizes, x.dtype)

    def evaluate(self, x: NumPyArray, *starts: NumPyArray) -> NumPyArray:
        block = x[_region(x.shape, self.sizes, starts)]
        # A block can be larger than its array only after a check has failed.
        return block if block.shape == self.sizes else np.zeros(self.sizes, x.dtype)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        return self(instantiate(tangents[0], primals[0]), *primals[1:])

    def transpose(self, cotangent: Var, x: Spec, *starts: Var) -> list[Tangent]:
        return [DynamicUpdateSlice()(zeros(x), cotangent, *starts), *[None] * len(starts)]

    def batch(self, lanes: Size, x: Batched, *starts: Batched) -> Var:
        if not any(start.mapped for start in starts):
            corner = size_value(0), *(start.var for start in starts)
            return DynamicSlice((lanes, *self.sizes))(x.var, *corner)
        each = [with_lanes(start, lanes) for start in starts]
        indices = _indices(x.var.shape[x.mapped :], self.sizes, each)
        return Gather()(x.var, *[iota(indices[0].shape, 0)] * x.mapped, *indices)

    def simplify(self, x: Var, *starts: Var) -> Var | None:
        known = _known(starts)
        if known is not None and _lies_inside(x.shape, self.sizes, known):
            return Slice(known, self.sizes, (1,) * x.ndim)(x)
        if dims.same(self.sizes, x.shape):
            return x
        is_indexing = known is not None or _has_no_slice_form(x.shape, self.sizes)
        return self.by_indices(x, *starts) if is_indexing else None

    def by_indices(self, x: Var, *starts: Var) -> Var:
        return Gather()(x, *_indices(x.shape, self.sizes, starts))


@dataclass(frozen=True)
class DynamicUpdateSlice(Operation):
    """Replaces the block of the first operand that `DynamicSlice` would read by the second."""

    def infer(self, x: Spec, update: Spec, *starts: Spec) -> Spec:
        _check_starts(self.name, x, update.shape, starts)
        if x.dtype != update.dtype:
            raise ShapeError(f"{self.name}: cannot write {update} into {x}")
        return x

    def evaluate(self, x: NumPyArray, update: NumPyArray, *starts: NumPyArray) -> NumPyArray:
        result = x.copy()
        block = result[_region(x.shape, update.shape, starts)]
        if block.shape == update.shape:
            block[...] = update
        return result

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        return self(*map(instantiate, tangents[:2], primals), *primals[2:])

    def transpose(self, cotangent: Var, x: Operand, update: Operand, *starts: Var) -> list[Tangent]:
        written = DynamicSlice(update.shape)(cotangent, *starts)
        return [self(cotangent, zeros(update), *starts), written, *[None] * len(starts)]

    def batch(self, lanes: Size, x: Batched, update: Batched, *starts: Batched) -> Var:
        whole, block = with_lanes(x, lanes), with_lanes(update, lanes)
        if not any(start.mapped for start in starts):
            return self(whole, block, size_value(0), *(start.var for start in starts))
        each = [with_lanes(start, lanes) for start in starts]
        indices = _indices(whole.shape[1:], block.shape[1:], each)
        return Scatter("set")(whole, block, iota(indices[0].shape, 0), *indices)

    def simplify(self, x: Var, update: Var, *starts: Var) -> Var | None:
        if update.spec.is_empty:
            return x
        known = _known(starts)
        if known is not None and _lies_inside(x.shape, update.shape, known):
            return UpdateSlice(known)(x, update)
        if dims.same(update.shape, x.shape):
            return update
        is_indexing = known is not None or _has_no_slice_form(x.shape, update.shape)
        return self.by_indices(x, update, *starts) if is_indexing else None

    def by_indices(self, x: Var, update: Var, *starts: Var) -> Var:
        return Scatter("set")(x, update, *_indices(x.shape, update.shape, starts))


def _check_starts(name: str, x: Spec, sizes: Shape, starts: Sequence[Spec]) -> None:
    if not 0 < x.ndim == len(sizes) or list(starts) != [Spec((), dtypes.INT64)] * x.ndim:
        raise ShapeError(
            f"{name}: a block of shape {sizes} in {x} needs the same nonzero rank and one i64[] "
            f"start per axis, but the starts are {list(starts)}"
        )


def _region(whole: Shape, sizes: Shape, starts: Sequence[NumPyArray]) -> tuple[slice, ...]:
    axes = zip(map(int, whole), map(int, sizes), map(int, starts), strict=True)
    return tuple(
        slice(first := max(min(start, n - size), 0), first + size) for n, size, start in axes
    )


def _indices(whole: Shape, sizes: Shape, starts: Sequence[Var]) -> list[Var]:
    """Returns the block's gather indices, for each axis up to the last one that is sliced.

    If the starts are batched, their axes come first in each index array.
    """
    cut = [axis for axis, size in enumerate(sizes) if not dims.same(size, whole[axis])]
    batch, count = starts[0].shape, max(cut, default=0) + 1
    grid = (*batch, *sizes[:count])
    indices = [iota(grid, len(batch) + axis) for axis in range(count)]
    for axis in cut:
        start = clamp(starts[axis], whole[axis] - sizes[axis] + 1)
        indices[axis] = add(broadcast(start, grid, range(len(batch))), indices[axis])
    return indices


def _known(starts: Sequence[Var]) -> Shape | None:
    """Returns the starts as static or symbolic sizes, or None if any depends on data."""
    sizes: list[Size] = []
    for start in starts:
        if (value := known_value(start)) is not None:
            sizes.append(int(value))
        elif (source := producer(start)) and isinstance(source.primitive, DimensionSize):
            sizes.append(source.primitive.size)
        else:
            return None
    return tuple(sizes)


def _lies_inside(whole: Shape, sizes: Shape, starts: Shape) -> bool:
    return all(
        dims.bounds(start)[0] >= 0 and dims.bounds(n - start - size)[0] >= 0
        for n, size, start in zip(whole, sizes, starts, strict=True)
    )


def takes_single_indices(whole: Shape, sizes: Shape) -> bool:
    """Whether integer indices on the leading axes select the block, as for a row of a scan."""
    rest = itertools.dropwhile(lambda axis: dims.same(axis[1], 1), zip(whole, sizes, strict=True))
    return all(dims.same(*axis) for axis in rest)


def _has_no_slice_form(whole: Shape, sizes: Shape) -> bool:
    """Whether the block should be a gather or scatter instead of a dynamic slice.

    The StableHLO reader turns a block of single indices into a gather, and a slice that is larger
    than its array is invalid.
    """
    is_oversized = any(dims.bounds(n - size)[1] < 0 for n, size in zip(whole, sizes, strict=True))
    return is_oversized or takes_single_indices(whole, sizes)
