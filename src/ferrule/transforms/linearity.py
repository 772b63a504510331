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
    """Which outputs may be other than zero, if only the marked inputs are."""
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
    """From the other inputs and the float outputs' cotangents, those of the `linear` inputs.

    Raises, naming `what`, unless the program is linear in them.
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
        raise RuleError(f"{what} is not linear: it adds a term that does not vanish with its input")
    return simplify(result)


def linear_transpose(fun: Callable[..., Any], *primals: Any) -> Callable[[Any], Any]:
    """The transpose of the linear function `fun`. Only the shapes and dtypes of `primals` matter.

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
    """A name for messages and texts. It holds no address."""
    return getattr(function, "__name__", type(function).__name__)
