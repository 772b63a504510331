"""Runs a program with NumPy. This is the oracle for every target."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ferrule import dims
from ferrule.dims import Dim, Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import FerruleError
from ferrule.ir import Equation, Program, Var
from ferrule.polynomials import Symbol
from ferrule.spec import Spec


def interpret(program: Program, arguments: Sequence[NumPyArray]) -> list[NumPyArray]:
    """Runs `program` and returns its outputs, which may be views of arguments or constants."""
    values = dict(zip(program.inputs, arguments, strict=True))
    last_use = {var: equation for equation in program.equations for var in equation.operands}
    for var in program.outputs:
        last_use.pop(var, None)
    # Warnings are off because compiled code gives none, and unselected values may well be NaN.
    with np.errstate(all="ignore"):
        for equation in program.equations:
            primitive, operands, results, location = equation
            try:
                computed = primitive.listed(primitive.evaluate(*(values[var] for var in operands)))
            except FerruleError as error:
                if not primitive.programs:
                    error.location = location or error.location
                raise
            values.update(zip(results, map(np.asarray, computed), strict=True))
            for var in operands:
                if last_use.get(var) is equation:
                    values.pop(var, None)
    return [values[var] for var in program.outputs]


def specialize(program: Program, sizes: Mapping[str, Size]) -> Program:
    """Substitutes `sizes` for the dimensions that `program` does not bind itself."""
    return map_symbols(program, lambda symbol, bound: None if bound else sizes.get(symbol.name))


def map_symbols(
    program: Program,
    replacement: Callable[[Symbol, bool], Size | None],
    bound: frozenset[str] = frozenset(),
) -> Program:
    """Replaces each dimension symbol by `replacement(symbol, is_bound_in_program)`, unless None."""
    renamed: dict[Var, Var] = {}

    def put_in(value: Any, hidden: frozenset[str] = bound) -> Any:
        match value:
            case Dim():
                return dims.with_symbols(value, lambda each: replacement(each, each.name in hidden))
            case Spec():
                return Spec(put_in(value.shape, hidden), value.dtype)
            case Var():
                return renamed.setdefault(value, Var(put_in(value.spec)))
        return tuple(put_in(each, hidden) for each in value) if type(value) is tuple else value

    equations = []
    for primitive, operands, results, location in program.equations:
        hidden = bound | {primitive.binds} if primitive.binds else bound
        primitive = primitive.specialized(
            partial(put_in, hidden=hidden),
            partial(map_symbols, replacement=replacement, bound=hidden),
        )
        equations.append(Equation(primitive, put_in(operands), put_in(results), location))
    inputs, outputs = put_in(program.inputs), put_in(program.outputs)
    return Program(inputs, tuple(equations), outputs, program.signature)
