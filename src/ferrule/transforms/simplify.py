"""Removes dead code and common subexpressions, folds exact constants, and applies each
primitive's own simplifications."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ferrule import dims
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ir.primitive import SMALL_CONSTANT
from ferrule.ops.base import Operation
from ferrule.ops.pointwise import Elementwise
from ferrule.ops.shape import Broadcast, broadcast, known_array, zeros
from ferrule.spec import is_static
from ferrule.trace.builder import append, bind, build, constant, inline, intercept


def simplify(program: Program) -> Program:
    program = prune(program)
    seen: dict[tuple[Primitive, tuple[Var, ...]], Sequence[Var]] = {}

    # This also intercepts the equations that rules bind, so one pass reaches a fixed point.
    def improve(primitive: Primitive, operands: tuple[Var, ...]) -> Sequence[Var]:
        key = primitive, operands
        if key in seen:
            return seen[key]
        results = _simplified(primitive, operands)
        if results is None:
            results = _without_empty(append(primitive, operands), primitive)
        if not primitive.has_effect:
            seen[key] = results
        return results

    def nested_first(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        return bind(equation.primitive.map_programs(simplify), *operands)

    def body(*inputs: Var) -> Sequence[Var]:
        intercept(improve)
        return inline(program, _without_empty(inputs), nested_first)

    return replace(prune(build(body, program.input_specs)), signature=program.signature)


def _without_empty(values: Sequence[Var], source: Primitive | None = None) -> Sequence[Var]:
    """Replaces empty arrays by zeros, so that the code that computed them becomes dead."""
    if isinstance(source, Broadcast):
        return values
    return [zeros(value) if dims.among(0, value.shape) else value for value in values]


def _simplified(primitive: Primitive, operands: Sequence[Var]) -> Sequence[Var] | None:
    if isinstance(primitive, Constant):
        return _as_broadcast(primitive)
    assert isinstance(primitive, Operation)
    if not isinstance(primitive, Broadcast) and (folded := _folded(primitive, operands)):
        return [folded]
    result = primitive.simplify(*operands)
    return None if result is None else primitive.listed(result)


def _as_broadcast(primitive: Constant) -> list[Var] | None:
    """Rewrites a constant whose elements are bitwise equal as the broadcast of a scalar."""
    value = primitive.value
    bits = value.reshape(-1, 1).view(f"u{min(value.itemsize, 8)}")
    if value.ndim and value.size and (bits == bits[0]).all():
        return [broadcast(constant(value.flat[0]), value.shape)]
    return None


def _folded(primitive: Operation, operands: Sequence[Var]) -> Var | None:
    is_rounded_twice = isinstance(primitive, Elementwise) and operands[0].dtype.kind == "c"
    if not primitive.is_exact or is_rounded_twice:
        return None
    values = list(map(known_array, operands))
    if any(value is None for value in values):
        return None
    spec = primitive.infer(*(operand.spec for operand in operands))
    if not is_static(spec.shape) or spec.size > SMALL_CONSTANT:
        return None
    # Invalid operations are not folded, as the sign of their NaN depends on the machine.
    try:
        with np.errstate(all="ignore", invalid="raise"):
            return constant(primitive.evaluate(*values))
    except FloatingPointError:
        return None
