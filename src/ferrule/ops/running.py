"""Cumulative reductions, and the linear recurrence that their derivatives need."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import DTypeError, ShapeError, UnsupportedError
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operand, Operation, Tangent, require_order
from ferrule.ops.elementwise import divide, equal, exp
from ferrule.ops.pointwise import convert, scale, select, subtract, total
from ferrule.ops.shape import instantiate, with_lanes
from ferrule.ops.slicing import shift
from ferrule.spec import Spec

ACCUMULATORS: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
    "logaddexp": np.logaddexp,
}


@dataclass(frozen=True)
class Running(Operation):
    """A cumulative reduction along `axis`, which starts from the end if `reverse` is set."""

    kind: str = field(repr=False)
    axis: int
    reverse: bool = False

    @property
    def name(self) -> str:
        return f"running_{self.kind}"

    def infer(self, x: Spec) -> Spec:
        if x.dtype == dtypes.BOOL:
            raise DTypeError(f"{self.name} does not take bool")
        if self.kind not in ("sum", "prod"):
            require_order(self.name, x)
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        flipped, wide = (self.axis,) * self.reverse, dtypes.widened(x.dtype)
        result = ACCUMULATORS[self.kind].accumulate(np.flip(x, flipped), self.axis, wide)
        return np.flip(result, flipped).astype(x.dtype, copy=False)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        x, tangent = primals[0], instantiate(tangents[0], primals[0])
        if self.kind == "sum":
            return self(tangent)
        recur = Recurrence(self.axis, self.reverse)
        before = shift(result, self.axis, self.reverse, 1 if self.kind == "prod" else -np.inf)
        if self.kind == "prod":
            return recur(x, scale(tangent, before))
        if self.kind == "logaddexp":
            level = select(equal(result, -np.inf), 0, result)
            return recur(exp(subtract(before, level)), scale(tangent, exp(subtract(x, level))))
        # Ties share the derivative evenly, as in a reduction of the elements so far.
        wide = dtypes.with_wide_range(x.dtype)
        stays, wins = (convert(equal(each, result), wide) for each in (before, x))
        total = recur(stays, scale(convert(tangent, wide), wins))
        return convert(scale(total, divide(1, recur(stays, wins))), x.dtype)

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        if self.kind != "sum":
            raise UnsupportedError(f"{self.name} is not linear, so it cannot be transposed")
        return [replace(self, reverse=not self.reverse)(cotangent)]

    def batch(self, lanes: Size, x: Batched) -> Var:
        return replace(self, axis=self.axis + 1)(x.var)

    def simplify(self, x: Var) -> Var | None:
        return x if dims.same(x.shape[self.axis], 1) else None


@dataclass(frozen=True)
class Recurrence(Operation):
    """Computes h[i] = factors[i] * h[i - 1] + terms[i] from h = 0. Zero times infinity is zero."""

    axis: int
    reverse: bool

    def infer(self, factors: Spec, terms: Spec) -> Spec:
        if factors != terms:
            raise ShapeError(f"recurrence: the operands {factors} and {terms} differ in type")
        return terms

    def evaluate(self, factors: NumPyArray, terms: NumPyArray) -> NumPyArray:
        factors, result = (
            np.moveaxis(x, self.axis, 0).astype(dtypes.widened(x.dtype)) for x in (factors, terms)
        )
        order = range(len(result))[:: -1 if self.reverse else 1]
        for before, index in pairwise(order):
            result[index] += scale.evaluate(factors[index], result[before])
        return np.moveaxis(result, 0, self.axis).astype(terms.dtype)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        by_factors = tangents[0] and scale(tangents[0], shift(result, self.axis, self.reverse, 0))
        return self(primals[0], instantiate(total([by_factors, tangents[1]]), result))

    def vanishes(self, zero: Sequence[bool]) -> bool:
        return zero[1]

    def transpose(self, cotangent: Var, factors: Operand, terms: Operand) -> list[Tangent]:
        if not isinstance(factors, Var):
            raise UnsupportedError("recurrence is not linear in its factors")
        back = replace(self, reverse=not self.reverse)
        return [None, back(shift(factors, self.axis, back.reverse, 0), cotangent)]

    def batch(self, lanes: Size, *operands: Batched) -> Var:
        return replace(self, axis=self.axis + 1)(*(with_lanes(x, lanes) for x in operands))
