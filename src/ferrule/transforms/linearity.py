"""Tells whether a program is linear, and transposes users' linear functions."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

from ferrule import dtypes, nesting
from ferrule.errors import RuleError, UnsupportedError
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ir.dataflow import chunks, expand, separate
from ferrule.ops.base import Operand, Operation
from ferrule.ops.shape import instantiate
from ferrule.trace.builder import build
from ferrule.trace.functions import result_structure, trace
from ferrule.trace.running import run
from ferrule.trace.writes import keeping_writes
from ferrule.transforms.arguments import fitted
from ferrule.transforms.simplify import simplify
from ferrule.transforms.split import disentangle
from ferrule.transforms.transpose import pull_back


def may_not_vanish(program: Program, marked: Sequence[bool]) -> list[bool]:
    """Returns a mask of the outputs that may be nonzero when all unmarked inputs are zero."""
    found = set(compress(program.inputs, marked))
    for equation in program.equations:
        marks = _results_that_may_not_vanish(equation, [var in found for var in equation.operands])
        found.update(compress(equation.results, marks))
    return [var in found and dtypes.is_inexact(var.dtype) for var in program.outputs]


def _results_that_may_not_vanish(equation: Equation, marks: list[bool]) -> Sequence[bool]:
    primitive, operands, results, _ = equation
    if isinstance(primitive, Constant):
        return [bool(primitive.value.any())]
    assert isinstance(primitive, Operation)
    has_tangent = [dtypes.is_inexact(var.dtype) for var in operands]
    marks = [mark and flag for mark, flag in zip(marks, has_tangent, strict=True)]
    if (nested := primitive.reach(marks, may_not_vanish)) is not None:
        return nested
    vanishes = any(has_tangent) and primitive.vanishes(
        [not mark for mark in compress(marks, has_tangent)]
    )
    return [not vanishes] * len(results)


def transposed(program: Program, linear: Sequence[bool], what: str) -> Program:
    """Returns the transpose of `program` in its `linear` inputs.

    The transpose maps the other inputs and the cotangents of the float outputs to the cotangents of
    the linear inputs. If `program` is not linear, this raises an error that names `what`.
    """
    program = disentangle(program, linear)
    known_specs, linear_specs = separate(program.input_specs, linear)
    flows = [dtypes.is_inexact(spec.dtype) for spec in program.output_specs]

    def backward(*inputs: Var) -> list[Var]:
        known, cotangents = chunks(inputs, len(known_specs))
        given = iter(known)
        operands: list[Operand] = [
            spec if flag else next(given)
            for spec, flag in zip(program.input_specs, linear, strict=True)
        ]
        found = pull_back(program, operands, expand(cotangents, flows))
        return list(map(instantiate, compress(found, linear), linear_specs))

    try:
        result = build(backward, [*known_specs, *compress(program.output_specs, flows)])
    except UnsupportedError as error:
        raise RuleError(
            f"{what} is not linear: {error.message}", error.hint, error.location
        ) from None
    if any(may_not_vanish(program, [not flag for flag in linear])):
        raise RuleError(
            f"{what} is not linear: it adds a term that may be nonzero when its input is zero"
        )
    return simplify(result)


def linear_transpose(fun: Callable[..., Any], *primals: Any) -> Callable[[Any], Any]:
    """Returns the transpose of the linear function `fun`.

    The transpose maps a cotangent of the result to a tuple with one cotangent per argument. Only
    the shapes and dtypes of `primals` are used.

    >>> fr.linear_transpose(np.sum, np.ones(2))(3.0)
    (array([3., 3.]),)
    """
    program, captured = trace(keeping_writes(fun), primals)
    specs, arguments = program.input_specs, nesting.flatten(primals)[1]
    if not all(dtypes.is_inexact(spec.dtype) for spec in specs[: arguments.num_leaves]):
        raise RuleError(f"linear_transpose: the arguments must be floats, not {specs}")
    linear = [position < arguments.num_leaves for position in range(len(specs))]
    backward = transposed(program, linear, f"linear_transpose: {name_of(fun)}")

    def transpose(cotangent: Any) -> Any:
        leaves = fitted(result_structure(program), cotangent, program.output_specs, "cotangent")
        flows = (dtypes.is_inexact(spec.dtype) for spec in program.output_specs)
        return arguments.unflatten(run(backward, [*captured, *compress(leaves, flows)]))

    return transpose


def name_of(function: Any) -> str:
    """Returns a name for messages and IR text. Unlike `repr`, it holds no memory address."""
    return getattr(function, "__name__", type(function).__name__)
