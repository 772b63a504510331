"""Prints a program, followed by the programs nested in its operations."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ferrule.ir.primitive import Constant

if TYPE_CHECKING:
    from ferrule.ir.program import Program, Var

#: Parameters that may hold user-written text, which `private` output hides.
_TEXTS = "message", "checks"


def show(program: Program, *, private: bool = False) -> str:
    """Returns the program as text. `private` omits names, constant values and messages."""
    return "\n".join(_lines(program, "0", private))


def _lines(program: Program, label: str, private: bool) -> Iterator[str]:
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

    given = program.signature.names if program.signature and not private else ()
    inputs = itertools.starmap(define, itertools.zip_longest(program.inputs, given))
    yield f"program {label}({', '.join(inputs)}):"
    for primitive, operands, results, _ in program.equations:
        if isinstance(primitive, Constant):
            parts = ["..." if private else _constant(primitive)]
        else:
            parts = [names[var] for var in operands]
            for key, value in primitive.params.items():
                parts.append(f"{key}={'...' if private and key in _TEXTS else parameter(value)}")
        assigned = f"{', '.join(map(define, results))} = " if results else ""
        yield f"  {assigned}{primitive.name}({', '.join(parts)})"
    yield f"  return {', '.join(names[var] for var in program.outputs)}".rstrip()
    for number, child in enumerate(nested, 1):
        yield ""
        yield from _lines(child, f"{label}.{number}", private)


def _constant(constant: Constant) -> str:
    def nest(value: Any) -> str:
        return f"[{', '.join(map(nest, value))}]" if np.ndim(value) else str(value[()])

    with np.printoptions(legacy=False):
        if constant.is_small:
            return nest(constant.value)
        return f"{nest(constant.value.flat[:4])[:-1]}, ...], sha256={constant.digest[:16]}"
