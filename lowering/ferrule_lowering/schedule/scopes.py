"""Moves work into the scopes of data-dependent sizes, since no kernel spans a scope's boundary."""

from collections import defaultdict
from dataclasses import replace

from ferrule.control.sizes import WithSize
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ops.pointwise import Pointwise
from ferrule.trace.builder import build, inline
from ferrule_lowering.schedule.kinds import Kind, is_small_branch, kind_of


def sink_into_scopes(program: Program) -> Program:
    """Moves views and elementwise work into the one scope that reads them, to be fused there."""
    if not any(isinstance(each.primitive, WithSize) for each in program.walk()):
        return program
    readers: defaultdict[Var, set[int | None]] = defaultdict(set)
    for output in program.outputs:
        readers[output].add(None)
    equations, sunk = list(program.equations), defaultdict[int, list[Equation]](list)
    for place in reversed(range(len(equations))):
        primitive, operands, results, _ = equation = equations[place]
        own = set().union(*map(readers.__getitem__, results))
        is_repeated = kind_of(equation) is Kind.FREE
        if isinstance(primitive, WithSize) and not is_small_branch(equation):
            readers[operands[0]].add(None)
            operands, own = operands[1:], {place}
        elif is_repeated or (len(own) == 1 and isinstance(primitive, Pointwise | Constant)):
            for scope in (each for each in own if each is not None):
                sunk[scope].insert(0, equation)
        else:
            own = {None}
        for operand in operands:
            readers[operand] |= own
    for place, moved in sunk.items():
        equations[place] = _with_first(moved, equations[place])
    inside = (x._replace(primitive=x.primitive.map_programs(sink_into_scopes)) for x in equations)
    return prune(replace(program, equations=tuple(inside)))


def _with_first(moved: list[Equation], scope: Equation) -> Equation:
    primitive, (size, *given), results, location = scope
    (body,) = primitive.programs
    made = {x for each in moved for x in each.results}
    read = (*given, *(x for each in moved for x in each.operands))
    operands = tuple(x for x in dict.fromkeys(read) if x not in made)
    before = Program(operands, tuple(moved), tuple(given))
    whole = build(lambda *inputs: inline(body, inline(before, inputs)), before.input_specs)
    return Equation(primitive.map_programs(lambda _: whole), (size, *operands), results, location)
