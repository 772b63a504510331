"""Runs a program with NumPy. This is the oracle for every target."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ferrule import dims
from ferrule.dims import Dim, Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import FerruleError
from ferrule.ir import Equation, Program, Var
from ferrule.spec import Spec


def interpret(program: Program, arguments: Sequence[NumPyArray]) -> list[NumPyArray]:
    """The outputs, which may be views of the arguments or of constants."""
    values = dict(zip(program.inputs, arguments, strict=True))
    last_use = {var: equation for equation in program.equations for var in equation.operands}
    for var in program.outputs:
        last_use.pop(var, None)
    # Compiled code gives no warnings either, and a branch that is not taken may well hold NaN.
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
    """`program` with these sizes in place of its symbolic dimensions."""
    renamed: dict[Var, Var] = {}

    def put_in(value: Any) -> Any:
        match value:
            case Dim():
                return dims.substitute(value, sizes)
            case Spec():
                return Spec(put_in(value.shape), value.dtype)
            case Var():
                return renamed.setdefault(value, Var(put_in(value.spec)))
            case Program():
                return specialize(value, sizes)
        return tuple(map(put_in, value)) if type(value) is tuple else value

    equations = [
        Equation(
            replace(primitive, **{key: put_in(value) for key, value in primitive.params.items()})
            if primitive.params
            else primitive,
            put_in(operands),
            put_in(results),
            location,
        )
        for primitive, operands, results, location in program.equations
    ]
    return Program(
        put_in(program.inputs), tuple(equations), put_in(program.outputs), program.signature
    )
