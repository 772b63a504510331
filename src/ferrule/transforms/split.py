"""Partial evaluation: splits a program into a known part and a part that needs marked inputs."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import either, prune, reached, separate
from ferrule.ops.base import Operation
from ferrule.trace.builder import build, inline
from ferrule.trace.scopes import ragged_error, ragged_names
from ferrule.transforms.simplify import simplify


class Halves(NamedTuple):
    #: Maps the unmarked inputs to the outputs that are not `waiting`, followed by the residuals.
    known: Program
    #: Maps the residuals, followed by the marked inputs, to the outputs that are `waiting`.
    rest: Program
    waiting: list[bool]


def split(program: Program, linear: Sequence[bool], waiting: Sequence[bool]) -> Halves:
    """Splits into a primal and a linear half. `waiting` forces outputs into the linear half."""
    return partition(disentangle(program, linear), linear, waiting)


def disentangle(program: Program, linear: Sequence[bool]) -> Program:
    """Rewrites `program` so that no equation has both known and linear results."""
    if ragged_names(program):
        raise ragged_error("linearize, vjp or a transpose", program.equations[-1].location)
    program = simplify(program)
    is_linear = reached(program, linear)

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        mask = [var in is_linear for var in equation.operands]
        if any(mask) and isinstance(equation.primitive, Operation):
            return equation.primitive.split(operands, mask)
        return None

    return simplify(build(lambda *inputs: inline(program, inputs, rule), program.input_specs))


def partition(
    program: Program,
    marked: Sequence[bool],
    waiting: Sequence[bool],
    stays: Callable[[Primitive], bool] = lambda _: False,
) -> Halves:
    """Splits `program` without splitting any equation. `stays` forces equations into `rest`."""
    late = set(compress(program.inputs, marked))
    early: list[Equation] = []
    second: list[Equation] = []
    for equation in program.equations:
        if not late.isdisjoint(equation.operands) or stays(equation.primitive):
            late.update(equation.results)
            second.append(equation)
        else:
            early.append(equation)
            if equation.primitive.is_free:
                second.append(equation)

    waiting = either(waiting, (var in late for var in program.outputs))
    known_inputs, late_inputs = separate(program.inputs, marked)
    known_outputs, late_outputs = separate(program.outputs, waiting)
    rest = prune(Program((), tuple(second), tuple(late_outputs)))
    own = {*late_inputs, *(var for equation in rest.equations for var in equation.results)}
    read = [*(var for equation in rest.equations for var in equation.operands), *late_outputs]
    residuals = [var for var in dict.fromkeys(read) if var not in own]
    return Halves(
        prune(Program(tuple(known_inputs), tuple(early), (*known_outputs, *residuals))),
        Program((*residuals, *late_inputs), rest.equations, rest.outputs),
        waiting,
    )
