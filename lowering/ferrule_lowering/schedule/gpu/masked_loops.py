"""Lets the batch elements of a `vmap` of a `while` run independently.

Only the test of whether any is still active couples them, and a step leaves the stopped ones
unchanged.
"""

from collections.abc import Sequence
from dataclasses import replace

from ferrule.control.while_loop import While
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ir.dataflow import used_inputs
from ferrule.ops.elementwise import bitwise_and
from ferrule.ops.pointwise import Pointwise, Select, select
from ferrule.ops.shape import Broadcast, Reshape, broadcast, full, known_value
from ferrule.trace.builder import bind, build, inline, producer
from ferrule.transforms.simplify import simplify
from ferrule_lowering.kernels.gpu.loops import visited
from ferrule_lowering.kernels.gpu.masked_loops import ANY, MaskedLoopKernel, tests_of
from ferrule_lowering.kernels.packing import MOST_BUFFERS
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine

#: The most operations fused from before the loop. Those with other readers are computed twice.
_LONGEST_START = 64


def is_masked(loop: While) -> bool:
    """Whether the second carry is a mask of the batch elements that each step may change."""
    body, carries = loop.body, loop.carries
    if carries < 2 or body.inputs[1].ndim != 1:
        return False
    sources = {y: each for each in body.equations for y in each.results}
    (_, active, *before), (any_goes, goes, *after) = body.inputs[:carries], body.outputs

    def is_active(x: Var) -> bool:
        while (source := sources.get(x)) and isinstance(source.primitive, Broadcast | Reshape):
            if getattr(source.primitive, "axes", (0,))[:1] != (0,):
                return False
            x = source.operands[0]
        return x is active

    def is_kept(x: Var, y: Var) -> bool:
        source = sources.get(y)
        is_chosen = source and isinstance(source.primitive, Select) and source.operands[2] is x
        return x is y or bool(source and is_chosen and is_active(source.operands[0]))

    test, going = next(iter(tests_of(body)), None), sources.get(goes)
    return (
        test is not None
        and going is not None
        and (test.primitive, test.operands) == (ANY, (goes,))
        and (going.primitive is bitwise_and and active in going.operands)
        and all(map(is_kept, before, after))
        and not used_inputs(body)[0]
        and not any(any_goes in each.operands for each in body.equations)
    )


def _starts_if_any(starts: Var, active: Var) -> bool:
    source = producer(starts)
    return bool(known_value(starts) or (source and source[:2] == (ANY, (active,))))


@on(While)
def start_by_mask(loop: While, starts: Var, *operands: Var) -> list[Var] | None:
    """Moves any other condition for starting, such as an earlier check, into the mask."""
    if not is_masked(loop) or _starts_if_any(starts, operands[0]):
        return None
    (active, *others), everywhere = operands, broadcast(starts, operands[0].shape)
    begins = bitwise_and(active, everywhere)
    test, last, *results = bind(loop, ANY(begins), begins, *others)
    return [test, select(everywhere, last, active), *results]


def masked_kernel(
    loop: While, operands: Sequence[Var], machine: Machine
) -> MaskedLoopKernel | None:
    """Returns a kernel for a masked loop and the elementwise work before it, or None.

    The inputs of the kernel's body are values of the current trace, to be used as its operands.
    """
    if not (is_masked(loop) and _starts_if_any(*operands[:2])):
        return None
    starts, active, *others = operands
    test, results = Var(starts.spec), tuple(map(Var, loop.infer(*(x.spec for x in operands))))
    first_test, given = Equation(ANY, (active,), (test,), None), (test, active, *others)
    alone = replace(loop, body=_while_active(loop.body))
    # A fused operand is stored by each team, whose size allows only for what a step visits.
    whole = set(visited(loop))
    fusible = [x for x, own in zip(operands, loop.body.inputs, strict=True) if own in whole][1:]
    for most in _LONGEST_START, 0:
        before = (*_work_before(fusible, most), first_test)
        made = {y for each in before for y in each.results}
        read = (*(x for each in before for x in each.operands), *given)
        inputs = tuple(dict.fromkeys(x for x in read if x not in made))
        body, masked = (
            Program(inputs, (*before, Equation(each, given, results, None)), results)
            for each in (alone, loop)
        )
        kernel = MaskedLoopKernel(body, (), (), masked, machine=machine)
        # Specializing the step would hide that it mixes the mask's elements, as a count does.
        is_independent = kernel.axes and replace(kernel, body=masked).axes
        if len(inputs) + len(results) + kernel.may_fail <= MOST_BUFFERS and is_independent:
            return kernel
    return None


def _while_active(body: Program) -> Program:
    """Specializes the step to an active batch element, which folds away the mask's selects."""

    def step(goes_on: Var, active: Var, *others: Var) -> list[Var]:
        return inline(body, [goes_on, full(active.shape, True, active.dtype), *others])

    return simplify(build(step, body.input_specs))


def _work_before(operands: Sequence[Var], most: int) -> list[Equation]:
    seen: set[Var] = set()
    equations: list[Equation] = []

    def visit(x: Var) -> None:
        if x in seen or len(seen) >= most or not (source := producer(x)):
            return
        primitive = source.primitive
        is_small = isinstance(primitive, Constant) and primitive.is_small
        if is_small or isinstance(primitive, Pointwise | Broadcast):
            seen.add(x)
            for each in source.operands:
                visit(each)
            equations.append(source)

    for x in operands:
        visit(x)
    return equations
