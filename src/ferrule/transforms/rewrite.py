"""Replaces equations by rules, in a program and in all of its nested programs."""

from collections.abc import Sequence
from dataclasses import replace

from ferrule.errors import ShapeError
from ferrule.ir import Equation, Program, Var
from ferrule.trace.builder import Rule, bind, build, inline


def apply_rules(program: Program, *rules: Rule) -> Program:
    """Replaces each equation by the results of the first rule that does not return None.

    A rule sees the equation with its nested programs already rewritten. Equations that rules emit
    are not rewritten again.
    """

    def first_answer(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        if equation.primitive.programs:
            inner = equation.primitive.map_programs(lambda nested: apply_rules(nested, *rules))
            equation = equation._replace(primitive=inner)
        for rule in rules:
            if (results := rule(equation, operands)) is not None:
                return _checked(equation, results)
        return bind(equation.primitive, *operands)

    rebuilt = build(lambda *inputs: inline(program, inputs, first_answer), program.input_specs)
    return replace(rebuilt, signature=program.signature)


def _checked(equation: Equation, results: Sequence[Var]) -> Sequence[Var]:
    expected, found = [var.spec for var in equation.results], [var.spec for var in results]
    if found != expected:
        raise ShapeError(
            f"rewrite: the replacement for {equation.primitive.name} gives {found}, not {expected}"
        )
    return results
