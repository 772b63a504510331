"""Lets the batch elements of a `vmap` of a `while` run apart, for some steps at a time.

Only the test of whether any goes on ties them together. A step changes none that has stopped, so
that test need not come before each step.
"""

from ferrule import dims
from ferrule.control.scan import scan_over
from ferrule.control.while_loop import While
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import prune, used_inputs
from ferrule.ops.elementwise import bitwise_and
from ferrule.ops.pointwise import Select
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, Reshape
from ferrule.trace.builder import inline
from ferrule_lowering import cost
from ferrule_lowering.rules import on

#: They take about as long as the host does to read the test, if a step is small.
_STEPS_PER_TEST = 32
#: In elements. One workgroup runs so few well, and tests after each step.
_FEW_ELEMENTS = 2**11
#: In the units of `cost`, for one batch element. More is not worth repeating for nothing.
_MOST_STEP_WORK = 2**12


def _is_masked(body: Program, carries: int) -> bool:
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

    test, going = sources.get(any_goes), sources.get(goes)
    return (
        test is not None
        and going is not None
        and (test.primitive, test.operands) == (Reduce("max", (0,)), (goes,))
        and (going.primitive is bitwise_and and active in going.operands)
        and all(map(is_kept, before, after))
        and not used_inputs(body)[0]
    )


@on(While)
def check_now_and_then(loop: While, *operands: Var) -> list[Var] | None:
    body, (carries, _, shared) = loop.body, loop.groups(operands)
    if loop.carries < 2 or carries[1].ndim != 1 or not _is_masked(body, loop.carries):
        return None
    is_wide = max(dims.bounds(x.spec.size)[1] for x in carries) > _FEW_ELEMENTS
    if not is_wide or cost.work(body) > _MOST_STEP_WORK * cost.elements(carries[1]):
        return None
    masked = prune(body, [False, *[True] * (loop.carries - 1)])

    def stretch(state: list[Var], _: list[Var]) -> tuple[list[Var], list[Var]]:
        def step(own: list[Var], _: list[Var]) -> tuple[list[Var], list[Var]]:
            return inline(masked, [state[0], *own, *shared]), []

        after = scan_over(step, state[1:], [], _STEPS_PER_TEST)[0]
        return [Reduce("max", (0,))(after[0]), *after], []

    return loop.loop(stretch, carries, [])[0]
