"""Flattens `WithSize` scopes into the enclosing program, and marks where each begins and ends."""

from collections.abc import Sequence
from dataclasses import dataclass

from ferrule.control.sizes import WithSize
from ferrule.dims import Size
from ferrule.ir import Equation, Primitive, Program, Var


@dataclass(frozen=True)
class SizeMark(Primitive):
    """Marks the start of a size's scope if it has an operand, and otherwise the end."""

    size: Size
    multiple_results = True


def flattened(program: Program) -> Program:
    """Inlines each `WithSize` between two marks, so that in-place updates can cross its scope."""
    if not any(isinstance(each.primitive, WithSize) for each in program.equations):
        return program
    equations: list[Equation] = []
    same: dict[Var, Var] = {}

    def current(variables: Sequence[Var]) -> tuple[Var, ...]:
        return tuple(same.get(var, var) for var in variables)

    def append(inner: Program) -> None:
        for primitive, operands, results, location in inner.equations:
            if not isinstance(primitive, WithSize):
                equations.append(Equation(primitive, current(operands), results, location))
                continue
            equations.append(
                Equation(SizeMark(primitive.size), current(operands[:1]), (), location)
            )
            same.update(zip(primitive.body.inputs, current(operands[1:]), strict=True))
            append(primitive.body)
            same.update(zip(results, current(primitive.body.outputs), strict=True))
            equations.append(Equation(SizeMark(primitive.size), (), (), location))

    append(program)
    return Program(program.inputs, tuple(equations), current(program.outputs))
