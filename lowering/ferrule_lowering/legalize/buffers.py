"""Hides values that IREE would fold, copy or move wrongly, even between fences."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from ferrule.dtypes import BFLOAT16
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Iota
from ferrule.ops.slicing import Concatenate
from ferrule.spec import is_static
from ferrule.trace.builder import Rule, bind, producer
from ferrule.transforms.rewrite import apply_rules
from ferrule_lowering.legalize.rules import barrier, on


@on(Constant)
def store_bfloat16_constant(primitive: Constant) -> Var | None:
    """IREE writes a small array into the kernel that reads it, which fails for Vulkan."""
    is_inlined = primitive.is_small and primitive.value.size > 1
    return barrier(bind(primitive)[0]) if is_inlined and primitive.value.dtype == BFLOAT16 else None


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
