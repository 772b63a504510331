"""Hides values that IREE would fold, copy or move wrongly, even between fences."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from ferrule.dtypes import BFLOAT16
from ferrule.ir import Constant, Equation, Var
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Reshape, known_value
from ferrule.ops.slicing import Concatenate, Slice
from ferrule.spec import is_static
from ferrule.trace.builder import Rule, bind, producer
from ferrule_lowering.barriers import Copy, barrier, forced_copy
from ferrule_lowering.iree.updates import ties
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine


@on(Constant)
def store_bfloat16_constant(primitive: Constant) -> Var | None:
    """Stores a small bfloat16 constant. IREE would inline it in a kernel, which fails on Vulkan."""
    is_inlined = primitive.is_small and primitive.value.size > 1
    return barrier(bind(primitive)[0]) if is_inlined and primitive.value.dtype == BFLOAT16 else None


@on(Reduce)
def store_before_dynamic_reduction(primitive: Reduce, x: Var) -> Var | None:
    """Stores the dynamically shaped operand of a reduction.

    On cpu, IREE miscounts the elements of an operand that it finds to be a splat. On a GPU, it puts
    a gather that the reduction reads twice into unbounded workgroup memory.
    """
    return None if is_static(x.shape) else primitive(barrier(x))


@on(Reshape)
def store_single_element(primitive: Reshape, x: Var) -> Var | None:
    """Stores a one-element slice that gains axes. IREE mistypes it if it is read and returned."""
    source = producer(x)
    is_slice = source is not None and isinstance(source.primitive, Slice)
    is_single = is_static(x.shape) and x.spec.size == 1
    return (
        primitive(barrier(x)) if is_slice and is_single and len(primitive.shape) > x.ndim else None
    )


def store_early_parts() -> Rule:
    """Stores a concatenation's operand if an earlier operand depends on later control flow.

    IREE makes a kernel write straight into the concatenation, and moves the earlier operands above
    that kernel. It moves a branch or a loop without the values that it captures.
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


def copy_generated_targets(machine: Machine) -> Rule:
    """Copies an array that depends on no input, such as an identity matrix, before an update.

    Instead of copying such an array, IREE reruns its kernel, and then merges the two runs. The
    update would then be visible to the array's other readers.
    """
    generated: set[Var] = set()

    copy = Copy() if machine.has_thread_kernels else forced_copy

    def own(x: Var) -> Var:
        return copy(x) if x in generated and x.ndim and known_value(x) is None else x

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive = equation.primitive
        inner = (each.primitive for program in primitive.programs for each in program.walk())
        if written := ties(primitive).values():
            return bind(primitive, *(own(x) if n in written else x for n, x in enumerate(operands)))
        if any(map(ties, inner)):
            return bind(primitive, *map(own, operands))
        results = bind(primitive, *operands)
        if generated.issuperset(operands):
            generated.update(results)
        return results

    return rule
