"""Matrix products over groups of rows, whose boundaries are known only at run time.

Each group is cut into pieces of one fixed height, which are multiplied as a batch. A piece is half
as high as the average group, so padding adds at most 50% to the number of rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ferrule import dims
from ferrule.composites.base import Composite, over_batch, traced_all
from ferrule.dims import Size
from ferrule.errors import UnsupportedError
from ferrule.ir import Var
from ferrule.ops.base import Operand, Tangent
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.pointwise import total
from ferrule.ops.shape import Iota, move_axis, zeros
from ferrule.spec import Spec
from ferrule.trace.tracer import Traced, Tracer


def _take(x: Traced, places: Traced) -> Traced:
    return Tracer(Gather()(x.value, places.value))


def _count_to(size: Size) -> Traced:
    return Tracer(Iota(size)())


class _Pieces(NamedTuple):
    #: Per piece: its group, its row indices, and a mask of the rows that belong to the group.
    groups: Traced
    rows: Traced
    is_used: Traced


def _pieces(offsets: Traced, rows: Size) -> _Pieces:
    groups = offsets.shape[0] - 1
    height = dims.maximum(rows // (2 * groups), 1)
    count = dims.minimum((rows + groups * (height - 1)) // height, rows)
    counts = (offsets[1:] - offsets[:-1] + (height - 1)) // height
    ends: Traced = np.cumsum(counts)
    number = _count_to(count)
    ones: Traced = np.ones_like(ends)
    ending: Traced = Tracer(
        Scatter("add")(zeros(Spec([count], ones.dtype)), ones.value, ends.value)
    )
    group = np.minimum(np.cumsum(ending), groups - 1)
    first = _take(offsets, group) + (number - _take(ends - counts, group)) * height
    places = first[:, None] + _count_to(height)
    return _Pieces(group, places, places < _take(offsets, group + 1)[:, None])


@dataclass(frozen=True)
class Segmented(Composite):
    """Takes two factors and int64 offsets. Group g is the rows offsets[g] to offsets[g + 1]."""

    def of_one(self, x: Traced, y: Traced, offsets: Traced) -> Var:
        raise NotImplementedError

    def decompose(self, x: Var, y: Var, offsets: Var) -> Var:
        def one(*operands: Var) -> list[Var]:
            return [self.of_one(*traced_all(operands))]

        return over_batch(one, [x, y, offsets], offsets.ndim - 1)[0]

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Tangent:
        (x, y, offsets), (of_x, of_y, _) = primals, tangents
        return total([of_x and self(of_x, y, offsets), of_y and self(x, of_y, offsets)])

    def vanishes(self, zero: Sequence[bool]) -> bool:
        return any(zero)


def _flipped(x: Var) -> Var:
    return move_axis(x, x.ndim - 1, x.ndim - 2)


@dataclass(frozen=True)
class SegmentedMatmul(Segmented):
    """Multiplies [rows, k] by [groups, k, n] to give [rows, n]. A row in no group gives zeros."""

    def of_one(self, x: Traced, y: Traced, offsets: Traced) -> Var:
        pieces, rows = _pieces(offsets, x.shape[0]), x.shape[0]
        products = _take(x, pieces.rows) @ _take(y, pieces.groups)
        result = zeros(Spec((rows, y.shape[2]), x.dtype))
        places: Traced = np.where(pieces.is_used, pieces.rows, rows)
        return Scatter("set")(result, products.value, places.value)

    def transpose(self, cotangent: Var, x: Operand, y: Operand, offsets: Var) -> list[Tangent]:
        if isinstance(y, Var):
            return [self(cotangent, _flipped(y), offsets), None, None]
        if isinstance(x, Var):
            return [None, SegmentedOuter()(x, cotangent, offsets), None]
        raise UnsupportedError(f"{self.name} of two linear values is not linear")


@dataclass(frozen=True)
class SegmentedOuter(Segmented):
    """Sums each group's outer products: [rows, k] and [rows, n] give [groups, k, n]."""

    def of_one(self, x: Traced, y: Traced, offsets: Traced) -> Var:
        pieces = _pieces(offsets, x.shape[0])
        left, right = (
            np.where(pieces.is_used[..., None], _take(each, pieces.rows), 0) for each in (x, y)
        )
        products: Traced = left.mT @ right
        result = zeros(Spec((offsets.shape[0] - 1, x.shape[1], y.shape[1]), x.dtype))
        return Scatter("add")(result, products.value, pieces.groups.value)

    def transpose(self, cotangent: Var, x: Operand, y: Operand, offsets: Var) -> list[Tangent]:
        if isinstance(y, Var):
            return [SegmentedMatmul()(y, _flipped(cotangent), offsets), None, None]
        if isinstance(x, Var):
            return [None, SegmentedMatmul()(x, cotangent, offsets), None]
        raise UnsupportedError(f"{self.name} of two linear values is not linear")
