"""Drops repeated checks of one predicate. For example, `x[i] += y` checks its index twice."""

from dataclasses import replace

from ferrule.control.checks import Check
from ferrule.ir import Program, Var


def drop_repeated_checks(program: Program) -> Program:
    if not program.has_effect:
        return program
    checked, kept = set[Var](), []
    for equation in program.equations:
        if not isinstance(primitive := equation.primitive, Check):
            kept.append(equation._replace(primitive=primitive.map_programs(drop_repeated_checks)))
        elif equation.operands[0] not in checked:
            checked.add(equation.operands[0])
            kept.append(equation)
    return replace(program, equations=tuple(kept))
