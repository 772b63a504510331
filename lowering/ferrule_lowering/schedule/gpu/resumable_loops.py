"""Forms the kernel of a loop in which each batch element takes its own number of steps."""

from collections.abc import Sequence
from dataclasses import replace

from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.shape import Broadcast, full
from ferrule.trace.builder import build, inline, producer
from ferrule.transforms.simplify import simplify
from ferrule_lowering.kernels.batch_tests import ANY_GOES_ON
from ferrule_lowering.kernels.gpu.loops import visited
from ferrule_lowering.kernels.gpu.resumable_loops import ResumableLoopKernel
from ferrule_lowering.kernels.packing import MOST_BUFFERS
from ferrule_lowering.schedule.gpu.masked_loops import is_independent, starts_if_any
from ferrule_lowering.target import Machine

#: The most operations fused from before the loop. Those with other readers are computed twice.
_LONGEST_START = 64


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

    if is_independent(loop) and starts_if_any(*operands[:2]):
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
