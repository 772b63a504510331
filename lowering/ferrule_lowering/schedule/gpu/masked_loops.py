"""Lets the batch elements of a `vmap` of a `while` run independently.

Only the test of whether any is still active couples them, and a step leaves the stopped ones
unchanged.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ir.dataflow import used_inputs
from ferrule.ops.elementwise import bitwise_and
from ferrule.ops.pointwise import Pointwise, Select, select
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, Reshape, broadcast, full, known_value
from ferrule.trace.builder import bind, build, inline, producer
from ferrule.transforms.simplify import simplify
from ferrule_lowering.kernels.batch_tests import ANY, ANY_GOES_ON, NONE_FAILED
from ferrule_lowering.kernels.gpu.loops import visited
from ferrule_lowering.kernels.gpu.resumable_loops import ResumableLoopKernel
from ferrule_lowering.kernels.packing import MOST_BUFFERS
from ferrule_lowering.rules import on
from ferrule_lowering.target import Machine

#: The most operations fused from before the loop. Those with other readers are computed twice.
_LONGEST_START = 64


def test_of(body: Program) -> Equation | None:
    """Returns the equation that decides whether a loop goes on, apart from `NONE_FAILED`."""
    sources = {y: each for each in body.equations for y in each.results}
    if not (test := sources.get(body.outputs[0])):
        return None
    parts = [sources[x] for x in test.operands if x in sources]
    is_joined = test.primitive is bitwise_and and [x.primitive for x in parts[1:]] == [NONE_FAILED]
    return parts[0] if is_joined else test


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

    test, going = test_of(body), sources.get(goes)
    return (
        test is not None
        and going is not None
        and _is_any(test, goes)
        and (going.primitive is bitwise_and and active in going.operands)
        and all(map(is_kept, before, after))
        and not used_inputs(body)[0]
        and not any(any_goes in each.operands for each in body.equations)
    )


def _is_any(source: Equation, mask: Var) -> bool:
    return source.primitive in (ANY, ANY_GOES_ON) and source.operands == (mask,)


def _starts_if_any(starts: Var, active: Var) -> bool:
    source = producer(starts)
    return bool(known_value(starts) or (source and _is_any(source, active)))


def started_by_mask(
    bind_loop: Callable[..., list[Var]], any_of: Reduce, starts: Var, *operands: Var
) -> list[Var]:
    """Binds a masked loop with any other condition for starting moved into its mask."""
    active, *others = operands
    if _starts_if_any(starts, active):
        return bind_loop(any_of(active), active, *others)
    everywhere = broadcast(starts, active.shape)
    begins = bitwise_and(active, everywhere)
    test, last, *results = bind_loop(any_of(begins), begins, *others)
    return [test, select(everywhere, last, active), *results]


def is_independent(loop: Primitive) -> bool:
    """Whether this is a masked loop whose batch elements were proved to be independent."""
    test = test_of(loop.body) if isinstance(loop, While) and is_masked(loop) else None
    return test is not None and test.primitive == ANY_GOES_ON


@on(While)
def start_by_mask(loop: While, *operands: Var) -> list[Var] | None:
    """An earlier check adds to the condition for starting."""
    if not is_independent(loop) or _starts_if_any(*operands[:2]):
        return None
    return started_by_mask(partial(bind, loop), ANY_GOES_ON, *operands)


def resumable_kernel(
    loop: Scan | While, operands: Sequence[Var], machine: Machine
) -> ResumableLoopKernel | None:
    """Returns a kernel for a loop, with the elementwise work before it if the loop is masked.

    The inputs of the kernel's body are values of the current trace, to be used as its operands.
    """
    results = tuple(map(Var, loop.infer(*(x.spec for x in operands))))

    def kernel(before: Sequence[Equation], step: Program, *given: Var) -> ResumableLoopKernel:
        made = {y for each in before for y in each.results}
        read = (*(x for each in before for x in each.operands), *given)
        inputs = tuple(dict.fromkeys(x for x in read if x not in made))
        body, masked = (
            Program(inputs, (*before, Equation(each, given, results, None)), results)
            for each in (replace(loop, body=step), loop)
        )
        return ResumableLoopKernel(body, (), (), masked, machine=machine)

    if is_independent(loop) and _starts_if_any(*operands[:2]):
        test, alone = Var(operands[0].spec), _while_active(loop.body)
        first_test = Equation(ANY_GOES_ON, (operands[1],), (test,), None)
        # A fused operand is stored by each team, whose size allows only for what a step visits.
        whole = set(visited(loop))
        fusible = [x for x, own in zip(operands, loop.body.inputs, strict=True) if own in whole][1:]
        for most in _LONGEST_START, 0:
            found = kernel([*_work_before(fusible, most), first_test], alone, test, *operands[1:])
            if found.most_buffers <= MOST_BUFFERS and found.axes:
                return found
    found = kernel([], loop.body, *operands)
    return found if found.most_buffers <= MOST_BUFFERS else None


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
