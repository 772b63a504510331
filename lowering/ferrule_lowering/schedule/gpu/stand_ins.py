"""Removes the stand-in values from a `vmap` of a `while`, where nothing can tell the difference.

`vmap` gives a batch element that has stopped the operands of one that is active, so that it fails
no check and spreads no NaN to a gradient. That makes the batch elements depend on each other.
"""

from dataclasses import replace

from ferrule import dims
from ferrule.control.checks import Check
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Detach, Select
from ferrule.ops.reduce import ArgReduce, Reduce
from ferrule.ops.shape import Broadcast
from ferrule_lowering.decompose.inlining import drop_derivative_marks
from ferrule_lowering.kernels.lanes import AxisClasses
from ferrule_lowering.rules import run_pass
from ferrule_lowering.schedule.gpu.batch_indices import divisible_body
from ferrule_lowering.schedule.gpu.masked_loops import is_masked


def each_elements_test(source: Equation | None, lanes: Size) -> Var | None:
    """Returns `x` if `source` computes `all(x)`, and the first axis of `x` may be the batch."""
    if source and isinstance(source.primitive, Reduce) and source.primitive.kind == "min":
        (x,) = source.operands
        return x if dims.same(x.shape[0], lanes) else None
    return None


def without_stand_ins(loop: While) -> While | None:
    """Returns an equal loop, but for its checks, which must now ignore stopped batch elements."""
    if not is_masked(loop) or not (choices := _stand_in_choices(loop.body)):
        return None
    # Each choice becomes an identity, which marks the place for `_are_checks_of_active_elements`.
    equations = (
        x._replace(primitive=Detach(), operands=x.operands[1:2]) if x in choices else x
        for x in loop.body.equations
    )
    plain = replace(loop, body=prune(replace(loop.body, equations=tuple(equations))))
    body = divisible_body(plain)
    batched = _batched_if_independent(replace(plain, body=body))
    if not batched or not _are_checks_of_active_elements(body, batched):
        return None
    return replace(plain, body=run_pass(plain.body, drop_derivative_marks))


def _stand_in_choices(body: Program) -> list[Equation]:
    """Returns each equation that computes `where(active, x, x[argmax(active)])`."""
    sources, active = {y: each for each in body.equations for y in each.results}, body.inputs[1]

    def repeated(x: Var, axes: range) -> Var:
        source = sources.get(x)
        return source.operands[0] if source and source[0] == Broadcast(x.shape, tuple(axes)) else x

    def is_choice(condition: Var, x: Var, other: Var) -> bool:
        row = sources.get(repeated(other, range(1, x.ndim)))
        if not (row and row.primitive == Gather() and row.operands[:-1] == (x,)):
            return False
        first = sources.get(row.operands[1])
        is_first = first is not None and first[:2] == (ArgReduce("max", 0), (active,))
        return is_first and repeated(condition, range(1)) is active

    selects = (each for each in body.equations if isinstance(each.primitive, Select))
    return [each for each in selects if is_choice(*each.operands)]


def _batched_if_independent(loop: While) -> set[Var]:
    """Returns the values with a batch axis, or none if more than tests and checks mix the batch."""
    body, steps = loop.body, list(loop.body.walk())
    whole = Equation(loop, body.inputs, tuple(map(Var, body.output_specs)), None)
    classes, batch = AxisClasses([whole, *steps]), (body.inputs[1], 0)
    sources = {y: each for each in steps for y in each.results}
    outputs = (y for each in (whole, *steps) for x in each.primitive.programs for y in x.outputs)
    others = (x for each in steps if not isinstance(each.primitive, Check) for x in each.operands)
    used, tests = {*outputs, *others}, {body.outputs[0]}
    for holds in (each.operands[0] for each in steps if isinstance(each.primitive, Check)):
        if test := each_elements_test(sources.get(holds), batch[0].shape[0]):
            classes.join(batch, (test, 0))
            tests |= {holds} - used
    is_independent = all(tests.issuperset(x.results) for x in classes.mixers_of(batch))
    return set(classes.members(batch)) if is_independent else set()


def _are_checks_of_active_elements(body: Program, batched: set[Var]) -> bool:
    """Whether each batch element's own values reach the checks only through a stand-in choice."""
    own = batched.intersection(body.inputs)
    for primitive, operands, results, _ in body.equations:
        if not (isinstance(primitive, Detach) or own.isdisjoint(operands)):
            if primitive.has_effect:
                return False
            own.update(results)
    return True
