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
    """The operand, stored in memory. IREE neither fuses nor folds across it."""

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x


barrier = Barrier()


@dataclass(frozen=True)
class DistinctBarrier(Barrier):
    """IREE merges two barriers on one value, but never two of these."""


def forced_copy(x: Var) -> Var:
    """`x` in memory of its own. IREE removes any copy that it can recognize.

    Two copies must stay two: IREE cannot compile two loops that start from one barrier's result.
    """
    yes, other = barrier(full((), True, BOOL)), DistinctBarrier()(full((), 0, x.dtype))
    return barrier(select(broadcast(yes, x.shape), x, broadcast(other, x.shape)))


@dataclass(frozen=True)
class Copy(Operation):
    """A `forced_copy` for after the scheduler, which is a kernel of ours where it can be."""

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x


def viewed(x: Var) -> Var:
    """The array whose elements `x` only rearranges."""
    views = Broadcast | Reshape | Reverse | Slice | Transpose | Barrier
    while (source := producer(x)) and isinstance(source.primitive, views):
        x = source.operands[0]
    return x


@dataclass(frozen=True)
class JointBarrier(Operation):
    """Its operands, once all are ready, as values that no compiler knows to be the same."""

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
        """A text that was read may hold one. It is only a hint, so tangents pass it by."""
        return bind(self, *primals), tangents

    def split(self, operands: Sequence[Var], linear: Sequence[bool]) -> Sequence[Var]:
        return operands

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        results = bind(self, *(operand.var for operand in operands))
        return [x._replace(var=var) for x, var in zip(operands, results, strict=True)]
