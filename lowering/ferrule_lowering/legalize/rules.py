"""What the legalizations are written with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ferrule.dtypes import BOOL, NumPyArray
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ops.base import Operation
from ferrule.ops.pointwise import select
from ferrule.ops.shape import Broadcast, Reshape, Reverse, Transpose, broadcast, full
from ferrule.ops.slicing import Slice
from ferrule.spec import Spec
from ferrule.trace.builder import Rule, producer
from ferrule.transforms.rewrite import apply_rules
from ferrule_lowering.stablehlo.writer import Value, Writer, emit


class _Selective:
    """A rule that answers only for some primitives, or classes of them."""

    def __init__(
        self, kinds: Sequence[type[Primitive] | Primitive], function: Callable[..., Any]
    ) -> None:
        self._classes = tuple(kind for kind in kinds if isinstance(kind, type))
        self._primitives = {id(kind): kind for kind in kinds if isinstance(kind, Primitive)}
        self.__wrapped__ = function

    def matches(self, primitive: Primitive) -> bool:
        return isinstance(primitive, self._classes) or id(primitive) in self._primitives

    def __call__(self, equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        result = self.__wrapped__(primitive, *operands) if self.matches(primitive) else None
        return None if result is None else primitive.listed(result)


#: To run kernels side by side, IREE moves them up to where their inputs are ready. That can put an
#: update in place before a kernel that reads the old values. With this flag, it moves none.
IN_ORDER = "--iree-stream-partitioning-favor=debug"
#: IREE computes what depends only on constants as it loads a module, and keeps the results. For a
#: bundle that is a second copy of the weights, and it stores a kernel's booleans wrongly.
NO_HOISTING = "--iree-opt-const-expr-hoisting=false"


def on(*kinds: type[Primitive] | Primitive) -> Callable[[Callable[..., Any]], Rule]:
    """Makes a rule for these primitives, or classes of them, from `f(primitive, *operands)`."""
    return partial(_Selective, kinds)


def run_pass(program: Program, *rules: Rule) -> Program:
    """Like `apply_rules`, but does not rebuild a program in which no rule can match."""
    primitives = [equation.primitive for equation in program.walk()]
    needed = [
        rule
        for rule in rules
        if not isinstance(rule, _Selective) or any(map(rule.matches, primitives))
    ]
    return apply_rules(program, *needed) if needed else program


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
