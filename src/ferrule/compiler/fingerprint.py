"""Serializes programs for cache keys, so that different programs give different texts.

The printer cannot serve, as it leaves out the bounds of `Dim`s and some parameters.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from ferrule import dims
from ferrule.control.custom_primitives import OnDemand
from ferrule.dims import Dim
from ferrule.ir import Program
from ferrule.spec import Spec


class OpaqueError(Exception):
    """A parameter, such as a Python function, cannot be serialized completely."""


def fingerprint(value: Any) -> str:
    """Returns a text with all that `==` compares in `value`, and the exact types."""
    match value:
        case None | bool() | int() | float() | complex() | str() | bytes():
            return repr(value)
        case tuple() | list():
            return f"({','.join(map(fingerprint, value))})"
        case Spec():
            return f"{value.dtype.name}{fingerprint(value.shape)}"
        case Dim():
            return f"Dim{fingerprint(dims.terms(value))}"
        case Program():
            return _of_program(value)
        case OnDemand():  # a rule for derivatives, which lowering drops
            return "OnDemand"
        case np.dtype():
            return value.name
        case np.generic():
            return f"{value.dtype.name}:{value.tobytes().hex()}"
        case type():
            return f"{value.__module__}.{value.__qualname__}"
        case Mapping():
            return fingerprint(list(value.items()))
    if not dataclasses.is_dataclass(value):
        raise OpaqueError(type(value).__name__)
    fields = [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare]
    return f"{fingerprint(type(value))}{fingerprint(fields)}"


def _of_program(program: Program) -> str:
    numbers = {var: number for number, var in enumerate(program.inputs)}
    parts = [fingerprint(program.input_specs)]
    for primitive, operands, results, _ in program.equations:
        parts.append(f"{fingerprint(primitive)}{[numbers[var] for var in operands]}")
        for var in results:
            numbers[var] = len(numbers)
    return f"{{{';'.join(parts)};{[numbers[var] for var in program.outputs]}}}"
