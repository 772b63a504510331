"""Reductions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.dtypes import DType, NumPyArray
from ferrule.errors import DTypeError, ShapeError, UnsupportedError
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operation, Tangent, other_axes, require_order, shifted
from ferrule.ops.elementwise import divide, equal
from ferrule.ops.pointwise import convert, multiply, scale
from ferrule.ops.running import Running
from ferrule.ops.shape import broadcast, full, instantiate, inverse, reshape, transpose
from ferrule.ops.slicing import shift
from ferrule.spec import Spec

REDUCERS: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
}


@dataclass(frozen=True)
class Reduce(Operation):
    """Reduces over `axes`. On booleans, "max" means any and "min" means all."""

    kind: str = field(repr=False)
    axes: tuple[int, ...]

    @property
    def name(self) -> str:
        return f"reduce_{self.kind}"

    def identity(self, dtype: DType) -> Any:
        least, greatest = dtypes.extremes(dtype)
        return dtype.type({"sum": 0, "prod": 1, "max": least, "min": greatest}[self.kind])

    def infer(self, x: Spec) -> Spec:
        if self.kind in ("sum", "prod") and x.dtype == dtypes.BOOL:
            raise DTypeError(f"{self.name} does not take bool")
        if self.kind in ("max", "min"):
            require_order(self.name, x)
        return Spec([x.shape[axis] for axis in other_axes(x.ndim, self.axes)], x.dtype)

    def evaluate(self, x: NumPyArray) -> Any:
        wide = dtypes.widened(x.dtype)
        result = REDUCERS[self.kind].reduce(x, self.axes, wide, initial=self.identity(wide))
        return result.astype(x.dtype)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        x, tangent = primals[0], instantiate(tangents[0], primals[0])
        if self.kind == "sum":
            return self(tangent)
        add_up, kept = Reduce("sum", self.axes), other_axes(x.ndim, self.axes)
        wide = dtypes.with_wide_range(x.dtype)
        if self.kind == "prod":
            others = _product_of_others(convert(x, wide), self.axes)
            return convert(add_up(scale(convert(tangent, wide), others)), x.dtype)
        # Ties share the derivative evenly.
        wins = convert(equal(x, broadcast(result, x.shape, kept)), wide)
        total = add_up(scale(convert(tangent, wide), wins))
        return convert(scale(total, divide(1, add_up(wins))), x.dtype)

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        if self.kind != "sum":
            raise UnsupportedError(f"{self.name} is not linear, so it cannot be transposed")
        return [broadcast(cotangent, x.shape, other_axes(x.ndim, self.axes))]

    def batch(self, lanes: Size, x: Batched) -> Var:
        return replace(self, axes=shifted(self.axes))(x.var)

    def simplify(self, x: Var) -> Var | None:
        count, shape = dims.product(x.shape[axis] for axis in self.axes), self.infer(x.spec).shape
        if dims.same(count, 0):
            return full(shape, self.identity(x.dtype), x.dtype)
        return reshape(x, shape) if dims.same(count, 1) else None


def _product_of_others(x: Var, axes: tuple[int, ...]) -> Var:
    """Returns, for each element, the product of all the other elements along `axes`.

    It multiplies a prefix and a suffix product, as dividing the total would fail at a zero.
    """
    order = (*other_axes(x.ndim, axes), *axes)
    moved, last = transpose(x, order), x.ndim - len(axes)
    rows = reshape(moved, (*moved.shape[:last], dims.product(moved.shape[last:])))
    sides = (shift(Running("prod", last, back)(rows), last, back, 1) for back in (False, True))
    return transpose(reshape(multiply(*sides), moved.shape), inverse(order))


@dataclass(frozen=True)
class ArgReduce(Operation):
    """Returns the index of the first NaN, or else of the first maximum or minimum."""

    kind: str = field(repr=False)
    axis: int

    @property
    def name(self) -> str:
        return f"arg{self.kind}"

    @property
    def is_exact(self) -> bool:
        return True

    def infer(self, x: Spec) -> Spec:
        require_order(self.name, x)
        if dims.same(x.shape[self.axis], 0):
            raise ShapeError(f"{self.name}: axis {self.axis} of {x} is empty")
        return Spec([x.shape[axis] for axis in other_axes(x.ndim, [self.axis])], dtypes.INT64)

    def evaluate(self, x: NumPyArray) -> Any:
        if not x.shape[self.axis]:  # possible after a failed check, if checks only set a status
            return np.zeros(np.delete(x.shape, self.axis), np.int64)
        return getattr(np, self.name)(x.astype(dtypes.widened(x.dtype), copy=False), self.axis)

    def batch(self, lanes: Size, x: Batched) -> Var:
        return replace(self, axis=self.axis + 1)(x.var)


def reduce_all(kind: str, x: Var) -> Var:
    return Reduce(kind, tuple(range(x.ndim)))(x) if x.ndim else x
