"""IREE gathers a run of operations on single elements into one kernel, whatever its buffers."""

from collections.abc import Sequence

from ferrule import dims
from ferrule.ir import Equation, Program, Var
from ferrule.trace.builder import bind
from ferrule.transforms.rewrite import apply_rules
from ferrule_lowering.legalize.rules import barrier

#: The runtime refuses a kernel with more than 32.
_MOST_BUFFERS = 24


def _is_scalar(equation: Equation) -> bool:
    values = [*equation.operands, *equation.results]
    is_work = equation.operands and not equation.primitive.multiple_results
    return bool(is_work) and all(dims.same(x.spec.size, 1) for x in values)


def _ends(program: Program) -> set[Var]:
    """The results at which a run has as many arrays going in and out as it may."""
    last_reader = {x: equation for equation in program.equations for x in equation.operands}
    others = [equation for equation in program.equations if not _is_scalar(equation)]
    leaving = {*program.outputs, *(x for equation in others for x in equation.operands)}
    constants = {y for equation in others if not equation.operands for y in equation.results}
    ends = {y for each in others for inner in each.primitive.programs for y in _ends(inner)}
    made: set[Var] = set()
    buffers: set[Var] = set()
    for equation in filter(_is_scalar, program.equations):
        made.update(equation.results)
        buffers.update({*equation.operands, *equation.results} - constants)
        spent = {x for x in equation.operands if x in made and last_reader[x] is equation}
        buffers -= spent - leaving
        if len(buffers) >= _MOST_BUFFERS:
            ends.update(equation.results)
            made, buffers = set(), set()
    return ends


def end_long_runs(program: Program) -> Program:
    ends = _ends(program)

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        if ends.isdisjoint(equation.results):
            return None
        return list(map(barrier, bind(equation.primitive, *operands)))

    return apply_rules(program, rule) if ends else program
