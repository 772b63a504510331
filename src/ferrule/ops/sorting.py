"""Sorting. It is stable and ascending, with NaN last."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Var
from ferrule.ops.base import Batched, Operation, Tangent, require_order
from ferrule.ops.elementwise import bitwise_or, greater, less, not_equal
from ferrule.ops.indexing import gather_along
from ferrule.ops.shape import instantiate, zeros
from ferrule.spec import Spec


@dataclass(frozen=True)
class Ordering(Operation):
    axis: int

    @property
    def is_exact(self) -> bool:
        return True

    def batch(self, lanes: Size, x: Batched) -> Var:
        return replace(self, axis=self.axis + 1)(x.var)


@dataclass(frozen=True)
class Argsort(Ordering):
    def infer(self, x: Spec) -> Spec:
        require_order(self.name, x)
        return Spec(x.shape, dtypes.INT64)

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return np.argsort(x.astype(dtypes.widened(x.dtype), copy=False), self.axis, stable=True)

    def simplify(self, x: Var) -> Var | None:
        return zeros(self.infer(x.spec)) if dims.same(x.shape[self.axis], 1) else None


@dataclass(frozen=True)
class Sort(Ordering):
    def infer(self, x: Spec) -> Spec:
        require_order(self.name, x)
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return np.take_along_axis(x, Argsort(self.axis).evaluate(x), self.axis)

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[Sequence[Var], Sequence[Tangent]]:
        x, order = primals[0], Argsort(self.axis)(primals[0])
        tangent = gather_along(instantiate(tangents[0], x), order, self.axis)
        return [gather_along(x, order, self.axis)], [tangent]

    def simplify(self, x: Var) -> Var | None:
        return x if dims.same(x.shape[self.axis], 1) else None


def sorts_before(x: Var, y: Var) -> Var:
    if not dtypes.is_float(x.dtype):
        return less(x, y)
    return bitwise_or(less(x, y), greater(not_equal(y, y), not_equal(x, x)))
