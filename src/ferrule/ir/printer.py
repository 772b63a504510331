"""Prints a program, and after it the programs that its operations carry."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ferrule.ir.primitive import Constant

if TYPE_CHECKING:
    from ferrule.ir.program import Program, Var


def show(program: Program) -> str:
    return "\n".join(_lines(program, "0"))


def _lines(program: Program, label: str) -> Iterator[str]:
    names: dict[Var, str] = {}
    numbers = itertools.count()
    nested: list[Program] = []

    def define(var: Var, name: str | None = None) -> str:
        names[var] = f"%{next(numbers)}" if name is None else name
        return f"{names[var]}: {var.spec}"

    def parameter(value: Any) -> str:
        if isinstance(value, tuple):
            return f"({', '.join(parameter(item) for item in value)}{',' * (len(value) == 1)})"
        if isinstance(value, type(program)):
            nested.append(value)
            return f"program {label}.{len(nested)}"
        return repr(value) if isinstance(value, str) else getattr(value, "__name__", str(value))

    given = program.signature.names if program.signature else ()
    inputs = itertools.starmap(define, itertools.zip_longest(program.inputs, given))
    yield f"program {label}({', '.join(inputs)}):"
    for primitive, operands, results, _ in program.equations:
        if isinstance(primitive, Constant):
            parts = [_constant(primitive)]
        else:
            parts = [names[var] for var in operands]
            parts += [f"{key}={parameter(v)}" for key, v in primitive.params.items()]
        assigned = f"{', '.join(map(define, results))} = " if results else ""
        yield f"  {assigned}{primitive.name}({', '.join(parts)})"
    yield f"  return {', '.join(names[var] for var in program.outputs)}".rstrip()
    for number, child in enumerate(nested, 1):
        yield ""
        yield from _lines(child, f"{label}.{number}")


def _constant(constant: Constant) -> str:
    def nest(value: Any) -> str:
        return f"[{', '.join(map(nest, value))}]" if np.ndim(value) else str(value[()])

    with np.printoptions(legacy=False):
        if constant.is_small:
            return nest(constant.value)
        return f"{nest(constant.value.flat[:4])[:-1]}, ...], sha256={constant.digest[:16]}"
