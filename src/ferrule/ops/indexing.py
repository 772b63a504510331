"""Gather and scatter: reads and writes at indices that are known only at run time.

The indices are int64 arrays of one shape, one for each leading axis of the operand. As in
StableHLO, a gather clamps an out-of-range index and a scatter drops it. To raise an error instead,
the caller adds a separate `Check`.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ferrule import dtypes
from ferrule.dims import Shape, Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operand, Operation, Tangent, require_order
from ferrule.ops.elementwise import (
    bitwise_and,
    divide,
    equal,
    greater_equal,
    less,
    maximum,
    minimum,
)
from ferrule.ops.pointwise import add, convert, scale, select
from ferrule.ops.shape import (
    broadcast,
    instantiate,
    iota,
    size_value,
    with_lanes,
    zeros,
)
from ferrule.spec import Spec

COMBINERS = {"add": add, "max": maximum, "min": minimum}


def _selected(name: str, x: Spec, indices: Sequence[Spec]) -> Spec:
    expected = Spec(indices[0].shape, dtypes.INT64)
    if len(indices) > x.ndim or any(index != expected for index in indices):
        raise ShapeError(f"{name}: {list(indices)} cannot index {x}")
    return Spec(expected.shape + x.shape[len(indices) :], x.dtype)


def _with_lane_index(lanes: Size, indices: Sequence[Batched]) -> list[Var]:
    mapped = [with_lanes(index, lanes) for index in indices]
    return [iota(mapped[0].shape, 0), *mapped]


@dataclass(frozen=True)
class Gather(Operation):
    @property
    def is_exact(self) -> bool:
        return True

    def infer(self, x: Spec, *indices: Spec) -> Spec:
        return _selected(self.name, x, indices)

    def evaluate(self, x: NumPyArray, *indices: NumPyArray) -> NumPyArray:
        if not x.size:
            return np.zeros(indices[0].shape + x.shape[len(indices) :], x.dtype)
        return x[tuple(np.clip(i, 0, n - 1) for i, n in zip(indices, x.shape, strict=False))]

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        return self(instantiate(tangents[0], primals[0]), *primals[1:])

    def transpose(self, cotangent: Var, x: Spec, *indices: Var) -> list[Tangent]:
        result = Scatter("add")(zeros(x), cotangent, *map(clamp, indices, x.shape))
        return [result, *[None] * len(indices)]

    def batch(self, lanes: Size, x: Batched, *indices: Batched) -> Var:
        if x.mapped:
            return self(x.var, *_with_lane_index(lanes, indices))
        return self(x.var, *(with_lanes(index, lanes) for index in indices))

    def simplify(self, x: Var, *indices: Var) -> Var | None:
        return zeros(self.infer(x.spec, *(i.spec for i in indices))) if x.spec.is_empty else None


@dataclass(frozen=True)
class Scatter(Operation):
    """A scatter whose `kind` is "set" or in `COMBINERS`. "set" needs unique in-range indices."""

    kind: str = field(repr=False)

    @property
    def name(self) -> str:
        return f"scatter_{self.kind}"

    def infer(self, x: Spec, updates: Spec, *indices: Spec) -> Spec:
        if updates != (expected := _selected(self.name, x, indices)):
            raise ShapeError(f"{self.name}: the updates must be {expected}, not {updates}")
        if self.kind in ("max", "min"):
            require_order(self.name, x)
        return x

    def evaluate(self, x: NumPyArray, updates: NumPyArray, *indices: NumPyArray) -> NumPyArray:
        inside = np.all([(i >= 0) & (i < n) for i, n in zip(indices, x.shape, strict=False)], 0)
        result, places = x.astype(dtypes.widened(x.dtype)), tuple(i[inside] for i in indices)
        updates = updates.astype(result.dtype, copy=False)
        if self.kind == "set":
            result[places] = updates[inside]
        else:
            getattr(np, COMBINERS[self.kind].name).at(result, places, updates[inside])
        return result.astype(x.dtype, copy=False)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Tangent:
        if self.kind in ("max", "min"):
            return _shared_among_winners(result, primals, tangents)
        if self.kind == "add" and tangents[1] is None:
            return tangents[0]
        return self(*map(instantiate, tangents[:2], primals), *primals[2:])

    def transpose(
        self, cotangent: Var, x: Operand, updates: Operand, *indices: Var
    ) -> list[Tangent]:
        if self.kind in ("max", "min"):
            return list(super().transpose(cotangent))
        inside = broadcast(in_range(indices, x.shape), updates.shape, range(indices[0].ndim))
        written = select(inside, Gather()(cotangent, *indices), 0)
        kept = cotangent if self.kind == "add" else self(cotangent, zeros(updates), *indices)
        return [kept, written, *[None] * len(indices)]

    def batch(self, lanes: Size, x: Batched, updates: Batched, *indices: Batched) -> Var:
        arrays = with_lanes(x, lanes), with_lanes(updates, lanes)
        return self(*arrays, *_with_lane_index(lanes, indices))

    def simplify(self, x: Var, updates: Var, *indices: Var) -> Var | None:
        return x if x.spec.is_empty or updates.spec.is_empty else None


def _shared_among_winners(result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
    x, updates, *indices = primals
    winners = equal(x, result), equal(updates, Gather()(result, *indices))
    wide = dtypes.with_wide_range(x.dtype)
    wins = [convert(winner, wide) for winner in winners]
    terms = map(
        scale, (convert(each, wide) for each in map(instantiate, tangents[:2], primals)), wins
    )
    total = Scatter("add")(*terms, *indices)
    return convert(scale(total, divide(1, Scatter("add")(*wins, *indices))), x.dtype)


def gather_along(x: Var, index: Var, axis: int) -> Var:
    """Gathers like `np.take_along_axis`, with one index along `axis` per result element."""
    return Gather()(x, *(index if a == axis else iota(index.shape, a) for a in range(x.ndim)))


def sized(size: Size, like: Var) -> Var:
    """Returns an int64 array with the shape of `like`, filled with `size`."""
    return broadcast(size_value(size), like.shape)


def clamp(index: Var, size: Size) -> Var:
    return minimum(maximum(index, 0), sized(size - 1, index))


def in_range(indices: Sequence[Var], shape: Shape) -> Var:
    inside = (
        bitwise_and(greater_equal(index, 0), less(index, sized(size, index)))
        for index, size in zip(indices, shape, strict=False)
    )
    return functools.reduce(bitwise_and, inside)
