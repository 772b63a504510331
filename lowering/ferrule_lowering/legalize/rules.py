"""What the legalizations are written with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ferrule.dtypes import BOOL, NumPyArray
from ferrule.ir import Equation, Primitive, Var
from ferrule.ops.base import Operation
from ferrule.ops.pointwise import select
from ferrule.ops.shape import Broadcast, Reshape, Reverse, Transpose, broadcast, full
from ferrule.ops.slicing import Slice
from ferrule.spec import Spec
from ferrule.trace.builder import Rule, producer
from ferrule_lowering.stablehlo.writer import Value, Writer, emit


def on(*kinds: type[Primitive] | Primitive) -> Callable[[Callable[..., Any]], Rule]:
    """Makes a rule for these primitives, or classes of them, from `f(primitive, *operands)`."""

    def as_rule(function: Callable[..., Any]) -> Rule:
        def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
            primitive = equation.primitive
            if not any(
                isinstance(primitive, k) if isinstance(k, type) else primitive is k for k in kinds
            ):
                return None
            result = function(primitive, *operands)
            return None if result is None else primitive.listed(result)

        return rule

    return as_rule


@dataclass(frozen=True)
class Barrier(Operation):
    """The operand, stored in memory. IREE neither fuses nor folds across it."""

    def infer(self, x: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        return x


barrier = Barrier()


@emit.register
def _barrier(primitive: Barrier, writer: Writer, x: Value) -> Value:
    return writer.assign(f"stablehlo.optimization_barrier {writer.use(x)} : {x.type}", x.spec)


def forced_copy(x: Var, number: int = 0) -> Var:
    """`x` in memory of its own. IREE removes any copy that it can recognize.

    It also merges two copies of one array, unless one has the number 0 and the other 1.
    """
    yes = barrier(full((), True, BOOL))
    return barrier(select(broadcast(yes, x.shape), x, number))


def viewed(x: Var) -> Var:
    """The array whose elements `x` only rearranges."""
    views = Broadcast | Reshape | Reverse | Slice | Transpose | Barrier
    while (source := producer(x)) and isinstance(source.primitive, views):
        x = source.operands[0]
    return x
