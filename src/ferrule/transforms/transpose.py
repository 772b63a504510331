"""Transposes a linear program."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from ferrule import dtypes
from ferrule.errors import UnsupportedError
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ops.base import Operand, Operation, Tangent
from ferrule.ops.pointwise import total
from ferrule.trace.builder import bind, located
from ferrule.transforms.derivative_checks import by_line, check_derivative


def pull_back(
    program: Program, operands: Sequence[Operand], cotangents: Sequence[Tangent]
) -> list[Tangent]:
    """Appends the transpose of `program`, and returns a cotangent for each input.

    An input is linear if its operand is a `Spec`. Known inputs and zero cotangents get None.
    """
    known = {
        var: value
        for var, value in zip(program.inputs, operands, strict=True)
        if isinstance(value, Var)
    }
    linear = []

    @functools.cache
    def needed() -> set[Var]:
        pure = tuple(each for each in program.equations if each.results)
        return {
            y for each in prune(replace(program, equations=pure)).equations for y in each.results
        }

    def is_float_check(equation: Equation) -> bool:
        """Whether the equation only feeds an `np.errstate` check, so it need not be linear."""
        is_watched = equation.location is not None and bool(equation.location.raises)
        return is_watched and needed().isdisjoint(equation.results)

    for equation in program.equations:
        if all(var in known for var in equation.operands):
            with located(equation.location):
                values = bind(equation.primitive, *(known[var] for var in equation.operands))
            known.update(zip(equation.results, values, strict=True))
        elif all(dtypes.is_inexact(var.dtype) for var in equation.results):
            linear.append(equation)
        elif not is_float_check(equation):
            raise UnsupportedError(
                f"{equation.primitive.name} is not linear", "", equation.location
            )

    sums: dict[Var, Tangent] = {}

    def accumulate(variables: Sequence[Var], terms: Sequence[Tangent]) -> None:
        for var, term in zip(variables, terms, strict=True):
            if var not in known:
                sums[var] = total([sums.get(var), term])

    accumulate(program.outputs, cotangents)
    for checked, run in by_line(reversed(linear)):
        touched = [var for each in run for var in (*each.operands, *each.results)]
        before = list(map(sums.get, touched))
        for primitive, inputs, results, location in run:
            incoming = [sums.pop(var, None) for var in results]
            if any(incoming):
                assert isinstance(primitive, Operation)
                arguments = [known.get(var, var.spec) for var in inputs]
                with located(location):
                    cotangent = incoming if primitive.multiple_results else incoming[0]
                    accumulate(inputs, primitive.transpose(cotangent, *arguments))
        if checked:
            check_derivative(checked, before, list(map(sums.get, touched)))
    return list(map(sums.get, program.inputs))
