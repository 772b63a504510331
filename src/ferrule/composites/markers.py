"""Markers for the steps that a library function takes only to be correct in rare cases.

They let a reviewer, and the migration of stored text, tell those steps from the usual formula.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ferrule.composites.base import Composite
from ferrule.dtypes import DType
from ferrule.ir import Var
from ferrule.ops.base import Tangent
from ferrule.ops.pointwise import convert
from ferrule.ops.shape import instantiate
from ferrule.spec import Spec
from ferrule.trace.tracer import Traced, Tracer


@dataclass(frozen=True)
class EdgeCase(Composite):
    """Returns its boolean operand, marking it as the test for where the usual formula fails."""

    case: str

    def decompose(self, holds: Var) -> Var:
        return holds


@dataclass(frozen=True)
class AccumulatorCast(Composite):
    """Converts to the wider dtype that a function works in, or back."""

    dtype: DType

    def decompose(self, x: Var) -> Var:
        return convert(x, self.dtype)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        return self(instantiate(tangents[0], primals[0]))

    def transpose(self, cotangent: Var, x: Spec) -> list[Var]:
        return [AccumulatorCast(x.dtype)(cotangent)]


@dataclass(frozen=True)
class ReducePrecision(Composite):
    """Rounds to the precision of a narrower dtype, but keeps the operand's dtype."""

    dtype: DType

    def decompose(self, x: Var) -> Var:
        return convert(convert(x, self.dtype), x.dtype)

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Tangent:
        return tangents[0]


def edge_case(case: str, holds: Traced) -> Traced:
    return Tracer(EdgeCase(case)(holds.value))


def accumulator_cast(x: Var, dtype: DType) -> Var:
    return x if x.dtype == dtype else AccumulatorCast(dtype)(x)
