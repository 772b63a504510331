"""Stores values where IREE's fusion would go wrong."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from ferrule.dtypes import BFLOAT16
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Bitcast, Convert, Pointwise, Select
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, Iota, Reshape, Reverse, Transpose
from ferrule.ops.slicing import Concatenate, Slice
from ferrule.spec import is_static
from ferrule.trace.builder import Rule, bind, producer
from ferrule.transforms.rewrite import apply_rules
from ferrule_lowering.legalize.rules import Barrier, barrier, on
from ferrule_lowering.machine import Machine

#: The runtime refuses a kernel with more than 32 buffers. This leaves room for its results.
_MOST_FUSED_INPUTS = 16
#: Each may need an offset and sizes, of which a Vulkan kernel takes 32 in all.
_MOST_DYNAMIC_INPUTS = 8


def limit_fusion() -> Rule:
    """Breaks a chain of operations before it reads too many different arrays."""
    sources: dict[Var, frozenset[Var]] = {}

    def read_by(operand: Var) -> frozenset[Var]:
        return sources.get(operand, frozenset([operand]))

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        if primitive.multiple_results or isinstance(primitive, Barrier):
            return None
        read = frozenset().union(*map(read_by, operands))
        dynamic = [x for x in read if not is_static(x.shape)]
        if len(read) > _MOST_FUSED_INPUTS or len(dynamic) > _MOST_DYNAMIC_INPUTS:
            operands = [barrier(x) if len(read_by(x)) > 1 else x for x in operands]
        (result,) = bind(primitive, *operands)
        sources[result] = frozenset().union(*map(read_by, operands))
        return [result]

    return rule


def store_constant(machine: Machine) -> Rule:
    """IREE writes a small constant array into the kernel that reads it.

    For cuda it then fails on a slice of that work, and for vulkan on an array of bfloat16.
    """

    @on(Constant)
    def rule(primitive: Constant) -> Var | None:
        is_inlined = primitive.is_small and primitive.value.size > 1
        fails = machine.name == "cuda" or primitive.value.dtype == BFLOAT16
        return barrier(bind(primitive)[0]) if is_inlined and fails else None

    return rule


@on(Reduce, DotGeneral)
def isolate_dynamic_reductions(primitive: Reduce | DotGeneral, *operands: Var) -> Var | None:
    """On a GPU, work that is fused with one of these may want shared memory of run-time size."""
    if all(is_static(x.shape) for x in operands):
        return None
    return barrier(primitive(*(barrier(x) if producer(x) else x for x in operands)))


@on(Reduce)
def store_before_dynamic_reduction(primitive: Reduce, x: Var) -> Var | None:
    """On cpu, IREE miscounts the elements of an operand that it finds to be one constant."""
    return None if is_static(x.shape) else primitive(barrier(x))


def store_early_parts() -> Rule:
    """IREE has a kernel write straight into a concatenation, and moves the earlier parts above it.

    It moves a branch or a loop without what that captures.
    """
    #: For each value, the number of the last branch or loop on which it depends.
    controls: dict[Var, int] = defaultdict(int)
    numbers = itertools.count(1)

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive, latest, stored = equation.primitive, 0, []
        for x in operands:
            is_early = isinstance(primitive, Concatenate) and controls[x] < latest and producer(x)
            stored.append(barrier(x) if is_early else x)
            latest = max(latest, controls[x])
        results = bind(primitive, *stored)
        controls.update(dict.fromkeys(results, next(numbers) if primitive.programs else latest))
        return results

    return rule


def store_counters(program: Program) -> Program:
    """IREE cannot schedule a kernel that reads nothing and is used in a loop and on both sides.

    Such kernels start from an `Iota`, so we store those that have a loop or a branch beside them.
    """
    nested = (inner for equation in program.walk() for inner in equation.primitive.programs)
    counters = {
        equation.results[0]
        for each in (program, *nested)
        if any(equation.primitive.programs for equation in each.equations)
        for equation in each.equations
        if isinstance(equation.primitive, Iota)
    }

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        return (
            None if counters.isdisjoint(equation.results) else [barrier(*bind(equation.primitive))]
        )

    return apply_rules(program, rule) if counters else program


@on(Convert)
def store_widened_transpose(primitive: Convert, x: Var) -> Var | None:
    """IREE widens before it transposes, which on Vulkan gives the race of `store_recomputed`."""
    source = producer(x)
    while (
        source and isinstance(source.primitive, Reshape | Pointwise) and len(source.operands) == 1
    ):
        source = producer(source.operands[0])
    is_transposed = source and isinstance(source.primitive, Transpose)
    is_wider = primitive.dtype.itemsize > x.dtype.itemsize
    return barrier(primitive(x)) if is_transposed and is_wider else None


@on(Bitcast)
def store_before_bfloat16(primitive: Bitcast, x: Var) -> Var | None:
    """For Vulkan, IREE fails on the vector stores of a product that it has fused with this."""
    return primitive(barrier(x)) if primitive.dtype == BFLOAT16 and x.ndim else None


def store_recomputed(machine: Machine) -> Rule:
    """IREE repeats a widening conversion, a gather or a reverse in each kernel that reads it.

    On Vulkan a thread then converts only its own elements, even if it reads others too. A
    reduction that also gives out such work wants more shared memory than a device has, and on any
    target a slice of it may want the whole array on the stack, or not compile in finite time.
    """
    recomputed: set[Var] = set()
    #: These read no array of their own size, so a choice between two of them widens a boolean.
    generated: set[Var] = set()
    stored: dict[Var, Var] = {}

    def store(x: Var) -> Var:
        if x in recomputed and x not in stored:
            stored[x] = barrier(x)
        return stored.get(x, x)

    def is_generated(x: Var) -> bool:
        source = producer(x)
        return x in generated or bool(
            source and isinstance(source.primitive, Broadcast | Constant | Iota)
        )

    def widens(primitive: Primitive, operands: Sequence[Var]) -> bool:
        if isinstance(primitive, Convert):
            return primitive.dtype.itemsize > operands[0].dtype.itemsize
        return isinstance(primitive, Select) and all(map(is_generated, operands[1:]))

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive = equation.primitive
        is_strided = isinstance(primitive, Slice) and max(primitive.steps, default=1) > 1
        reads_across = isinstance(primitive, Broadcast | Transpose | DotGeneral | Reduce)
        # A loop or a branch may read its operands in any of these ways.
        if is_strided or ((reads_across or primitive.programs) and machine.name != "cpu"):
            return bind(primitive, *map(store, operands))
        if isinstance(primitive, Slice) and operands[0] in recomputed:
            return [barrier(primitive(*operands))]
        if isinstance(primitive, Gather | Reverse):
            recomputed.update(results := bind(primitive, *operands))
            return results
        if not isinstance(primitive, Pointwise | Reshape | Transpose | Broadcast):
            return None
        (result,) = bind(primitive, *operands)
        if all(map(is_generated, operands)):
            generated.add(result)
        if result.ndim and (widens(primitive, operands) or not recomputed.isdisjoint(operands)):
            recomputed.add(result)
        return [result]

    return rule
