"""Forward mode, with symbolic zeros."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import compress

from ferrule import dtypes
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import reach
from ferrule.ops.base import Operation, Tangent
from ferrule.ops.shape import instantiate
from ferrule.spec import Spec
from ferrule.trace.builder import bind, located
from ferrule.transforms.derivative_checks import by_line, check_derivative

#: The number of nested derivative transforms around the code that is being traced.
ORDER = ContextVar("order", default=0)


@contextmanager
def at_order(order: int) -> Iterator[int]:
    token = ORDER.set(max(order, 0))
    try:
        yield order
    finally:
        ORDER.reset(token)


def carries_tangent(equation: Equation, result: Var) -> bool:
    primitive = equation.primitive
    differentiable = isinstance(primitive, Operation) and primitive.is_differentiable
    return differentiable and dtypes.is_inexact(result.dtype)


def tangent_flow(program: Program, marked: Sequence[bool]) -> list[bool]:
    """Returns a mask of the outputs that have a tangent, given the inputs that have one."""
    return reach(program, marked, carries_tangent)


def present(
    tangents: Sequence[Tangent], likes: Sequence[Var | Spec], mask: Sequence[bool]
) -> list[Var]:
    """Returns the tangents that `mask` marks, with symbolic zeros instantiated as arrays."""
    return [instantiate(*pair) for pair in compress(zip(tangents, likes, strict=True), mask)]


def push_forward(
    program: Program, primals: Sequence[Var], tangents: Sequence[Tangent]
) -> tuple[list[Var], list[Tangent]]:
    """Appends `program` and its jvp to the trace. Returns the outputs and their tangents."""
    values = dict(zip(program.inputs, primals, strict=True))
    derivatives = dict(zip(program.inputs, tangents, strict=True))

    def push(equation: Equation) -> None:
        primitive, results = equation.primitive, equation.results
        operands = [values[var] for var in equation.operands]
        incoming = [derivatives.get(var) for var in equation.operands]
        with located(equation.location):
            if any(incoming) and any(carries_tangent(equation, var) for var in results):
                assert isinstance(primitive, Operation)
                computed, outgoing = primitive.jvp(operands, incoming)
                derivatives.update(zip(results, outgoing, strict=True))
            else:
                computed = bind(primitive, *operands)
        values.update(zip(results, computed, strict=True))

    uses = functools.cache(lambda: Counter([*program.outputs, *_read(program.equations)]))
    for checked, run in by_line(program.equations):
        before = list(map(derivatives.get, _read(run))) if checked else []
        for equation in run:
            push(equation)
        if checked:
            own = Counter(_read(run))
            leaving = (y for each in run for y in each.results if uses()[y] > own[y])
            check_derivative(checked, before, list(map(derivatives.get, leaving)))
    return [values[var] for var in program.outputs], list(map(derivatives.get, program.outputs))


def _read(equations: Sequence[Equation]) -> Iterator[Var]:
    return (var for equation in equations for var in equation.operands)
