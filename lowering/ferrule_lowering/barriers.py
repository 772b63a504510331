"""Operations that change no value, and only keep a compiler from seeing through them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ferrule.dims import Size
from ferrule.dtypes import BOOL, NumPyArray
from ferrule.ir import Var
from ferrule.ir.dataflow import Flow
from ferrule.ops.base import Batched, Operation, Tangent
from ferrule.ops.pointwise import select
from ferrule.ops.shape import Broadcast, Reshape, Reverse, Transpose, broadcast, full
from ferrule.ops.slicing import Slice
from ferrule.spec import Spec
from ferrule.trace.builder import bind, producer


@dataclass(frozen=True)
class Barrier(Operation):
    """Returns its operand, stored in memory. IREE neither fuses nor folds across a barrier."""

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x


barrier = Barrier()


@dataclass(frozen=True)
class DistinctBarrier(Barrier):
    """A barrier that is never merged with another. IREE merges plain barriers on one value."""


def forced_copy(x: Var) -> Var:
    """Copies `x` to a new buffer, disguised as a select, since IREE removes any plain copy.

    Two copies must not be merged: IREE cannot compile two loops that start from one barrier's
    result.
    """
    yes, other = barrier(full((), True, BOOL)), DistinctBarrier()(full((), 0, x.dtype))
    return barrier(select(broadcast(yes, x.shape), x, broadcast(other, x.shape)))


@dataclass(frozen=True)
class Copy(Operation):
    """A `forced_copy` for passes after scheduling. It becomes a generated kernel if possible."""

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x


def viewed(x: Var) -> Var:
    """Returns the array that `x` is a view of, looking through views and barriers."""
    views = Broadcast | Reshape | Reverse | Slice | Transpose | Barrier
    while (source := producer(x)) and isinstance(source.primitive, views):
        x = source.operands[0]
    return x


@dataclass(frozen=True)
class JointBarrier(Operation):
    """Returns its operands once all are ready, as new values that are opaque to the compiler."""

    multiple_results = True

    def infer(self, *operands: Spec) -> Sequence[Spec]:
        return operands

    def evaluate(self, *operands: NumPyArray) -> Sequence[NumPyArray]:
        return operands

    def reach(self, marked: Sequence[bool], flow: Flow) -> Sequence[bool]:
        return marked

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[Sequence[Var], Sequence[Tangent]]:
        """Passes tangents through, as this is only a hint. Imported StableHLO may contain one."""
        return bind(self, *primals), tangents

    def split(self, operands: Sequence[Var], linear: Sequence[bool]) -> Sequence[Var]:
        return operands

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        results = bind(self, *(operand.var for operand in operands))
        return [x._replace(var=var) for x, var in zip(operands, results, strict=True)]
