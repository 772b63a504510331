"""Keeps a Vulkan driver from folding float arithmetic wrongly when it compiles a kernel.

Mesa's software driver folds `x * 0` to 0 and `x + 0` to `x`, which is wrong for NaN, infinity and
-0. It also computes such zeros, from the indices of loops that it unrolls and from the constants
that those choose. And in a matrix product it folds `sqrt(x) * sqrt(x)` to `abs(x)`, which loses the
NaN of a negative `x`.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ops.elementwise import sqrt
from ferrule.ops.pointwise import Select, add
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.builder import Code


def with_opaque_values(code: Code, block: ir.Block) -> ir.Block:
    """Hides float zeros, square roots, indices used as values, and chosen or kept constants."""
    kept = {x for each in ir.walk(block) for x in _passed_on(each)}
    zeros: dict[DType, ir.Constant] = {}

    def plus_zero(statement: ir.Constant | ir.FromIndex | ir.Compute) -> list[ir.Statement]:
        result = statement.result
        if (dtype := result.dtype) not in zeros:
            zero = dtype.type(-0.0)  # adding +0 would change the sign of sqrt(-0)
            zeros[dtype] = ir.Constant(code.register(dtype, 1), zero, is_opaque=True)
        plain = replace(statement, result=code.register(dtype, 1))
        return [plain, ir.Compute(result, add, (plain.result, zeros[dtype].result))]

    def hidden(statement: ir.Statement) -> list[ir.Statement]:
        match statement:
            case ir.Constant(result, value) if result.dtype.kind == "f" and value == 0:
                return [replace(statement, is_opaque=True)]
            case ir.Constant(result, value) if result in kept and _survives_addition(value):
                return plus_zero(statement)
            case ir.FromIndex():
                return plus_zero(statement)
            case ir.Compute(_, primitive) if primitive is sqrt:
                return plus_zero(statement)
        return [ir.map_blocks(statement, inside)]

    def inside(own: ir.Block) -> list[ir.Statement]:
        return [new for each in own for new in hidden(each)]

    body = inside(block)
    return [*zeros.values(), *body]


def _passed_on(statement: ir.Statement) -> ir.Registers:
    """Returns the operands that later arithmetic may get unchanged, but not as a literal."""
    match statement:
        case ir.Compute(_, Select(), (_, *values)):
            return values
        case ir.Store(buffer, _, value) if buffer.space == "stack":
            return [value]
        case ir.For():
            return [*statement.initial, *statement.yielded]
    return []


def _survives_addition(value: Any) -> bool:
    """Adding zero may flush a denormal, and change a NaN's bits."""
    if value.dtype.kind == "f":
        return bool(abs(value) >= np.finfo(value.dtype).tiny)
    return dtypes.is_integer(value.dtype)
